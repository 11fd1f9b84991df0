# @package _global_
# The paper's best model. Add corpus.path=YOUR_CONLL_2012_FOLDER.
defaults:
  - paper
  - override /encoder: spanbert-large
