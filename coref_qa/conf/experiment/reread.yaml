# @package _global_
# A SQuAD 2.0 reader, trained on one corpus to reread after `init`.
defaults:
  - override /corpus: ontogum
  - override /encoder: null
  - override /proposer: null
  - override /reader: null
  - override /linker: null
  - override /reread: reader
  - override /query: window
  - override /task: reread

init: default
task:
  adapters_from_first_pass: true
reread:
  revision: adc3b06f79f797d1c575d5479d6f5efe54a9e3b4
  weight: 0.5
  adapter_rank: 32
  frozen_layers: 4
trainer:
  steps: 2000
  encoder_rate: 3.0e-4
  head_rate: 3.0e-4
  gender_swap: 0.3
  eval_every: null
  save_every: 50
