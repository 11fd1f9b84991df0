# @package _global_
# The shipped `fast`: `default`'s recipe on a small encoder, which gains more from its teacher.
defaults:
  - default
  - override /encoder: minilm-l6

mix:
  files: {weight: 4.0, final_weight: 1.5}
  generated: {weight: 1.2}
trainer:
  steps: 20000
  adapter_rank: 64
  frozen_layers: 0
  encoder_rate: 5.0e-4
  save_every: 250
