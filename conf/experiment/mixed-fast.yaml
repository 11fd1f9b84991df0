# @package _global_
# The recipe of the shipped `fast` model: `mixed` on a small encoder.
defaults:
  - mixed
  - override /encoder: minilm-l6

trainer:
  steps: 7000
  adapter_rank: 64
  frozen_layers: 0
  encoder_rate: 9.0e-4
  head_rate: 1.0e-3
  save_every: 250
