# @package _global_
# Checks an installation in seconds, with no download. Its model is of no use.
defaults:
  - override /corpus: smoke
  - override /encoder: tiny
  - override /tracker: none

trainer:
  steps: 20
  eval_every: 10
  log_every: 10
  encoder_rate: 2.0e-3
  head_rate: 2.0e-3
