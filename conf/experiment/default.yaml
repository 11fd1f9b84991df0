# @package _global_
# The recipe of the shipped `default` model.
defaults:
  - override /corpus: ontogum
  - override /encoder: roberta-base

trainer:
  steps: 1700
  adapter_rank: 24
  encoder_rate: 4.0e-4
  head_rate: 8.0e-4
  eval_every: null
  save_every: 50
