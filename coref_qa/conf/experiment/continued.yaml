# @package _global_
# The second run of the shipped `default`: more of the two corpora that are fully labelled, and more short texts.
defaults:
  - mixed

init: runs/mixed/best
mix:
  litbank:
    weight: 0.8
  tne:
    weight: 0.25
  craft:
    weight: 0.1
    final_weight: 0.05
  winogrande:
    weight: 0.4
augment:
  short: 0.2
trainer:
  steps: 1800
  encoder_rate: 3.5e-4
  head_rate: 5.0e-4
