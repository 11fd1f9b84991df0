# @package _global_
# roberta-base on OntoGUM alone.
# The first stage leaves four genres out, so its dev score estimates the model on genres that it has never seen.
defaults:
  - override /corpus: ontogum
  - override /encoder: roberta-base
  - override /stages: [transfer]

# Neither pays for its time: see docs/ablations.md.
reader:
  query_layers: 0
linker:
  backward: false
stages:
  transfer:
    corpus:
      hold_out: [academic, essay, news, vlog] # every fourth genre in alphabetical order
    trainer:
      steps: 1450
      gender_swap: 0.0
trainer:
  steps: 1550
  adapter_rank: 32
  frozen_layers: 4
  encoder_rate: 4.0e-4
  head_rate: 8.0e-4
  gender_swap: 0.5
  eval_every: null
  save_every: 50
