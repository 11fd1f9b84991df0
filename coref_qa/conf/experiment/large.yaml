# @package _global_
# The shipped `large`. `literary` is its `litbank` convention.
defaults:
  - mixed
  - override /encoder: roberta-large

mix:
  winogrande: {weight: 0.5, final_weight: 0.3}
  generated: {weight: 0.4}
trainer:
  steps: 8000
  frozen_layers: 12
  encoder_rate: 2.5e-4
  head_rate: 5.0e-4
  save_every: 25
