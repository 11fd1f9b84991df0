# @package _global_
# `mixed` on a large encoder.
defaults:
  - mixed
  - override /encoder: roberta-large

trainer:
  frozen_layers: 12
  encoder_rate: 3.0e-4
  save_every: 25
