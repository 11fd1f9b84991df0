# @package _global_
# MiniLM on LitBank, in about five minutes on two cores.
defaults:
  - override /corpus: litbank
  - override /encoder: minilm-l6

trainer:
  steps: 600
  eval_every: null
