# @package _global_
# `mixed` on a small encoder: the first of the three runs that make the shipped `fast`.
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
