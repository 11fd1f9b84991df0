# @package _global_
# The second run of the shipped `large`.
defaults:
  - continued
  - override /encoder: roberta-large

init: runs/mixed-large/best
mix:
  litbank:
    weight: 0.7
  winogrande:
    weight: 0.3
    final_weight: 0.2
trainer:
  steps: 1250
  frozen_layers: 12
  encoder_rate: 2.5e-4
  save_every: 25
