# @package _global_
# The first run of the shipped `large`: `mixed` on a large encoder, for fewer steps.
defaults:
  - mixed
  - override /encoder: roberta-large

trainer:
  steps: 1800
  frozen_layers: 12
  encoder_rate: 3.0e-4
  save_every: 25
