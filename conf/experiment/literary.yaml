# @package _global_
# The recipe of the shipped `literary` model: `default`, trained further on LitBank.
defaults:
  - override /corpus: litbank
  - override /encoder: roberta-base

init: default
trainer:
  steps: 950
  min_words: 400
  max_words: 1100
  adapter_rank: 32
  frozen_layers: 4
  encoder_rate: 3.0e-4
  head_rate: 6.0e-4
  eval_every: null
  save_every: 50
