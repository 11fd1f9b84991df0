# @package _global_
# The recipe of the shipped `fast` model.
defaults:
  - override /corpus: ontogum
  - override /encoder: minilm-l6

trainer:
  steps: 1300
  adapter_rank: 48
  encoder_rate: 8.0e-4
  eval_every: null
