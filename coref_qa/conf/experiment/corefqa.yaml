# @package _global_
# The shipped `corefqa`: a SQuAD 2.0 reader, trained to reread after `default`.
defaults:
  - override /corpus: ontogum
  - override /mix: [winogrande, gicoref]
  - override /encoder: null
  - override /proposer: null
  - override /reader: null
  - override /linker: null
  - override /reread: reader
  - override /query: window
  - override /task: reread

init: default
corpus:
  leave_out: [essay, fiction, letter, podcast, whow]
mix:
  winogrande: {weight: 0.5, final_weight: 0.3}
  gicoref: {weight: 0.12}
query:
  words: 9 # what decides a hard pronoun often comes well after it
task:
  adapters_from_first_pass: true
reread:
  revision: adc3b06f79f797d1c575d5479d6f5efe54a9e3b4
  weight: 0.5
  adapter_rank: 32
  frozen_layers: 4
trainer:
  steps: 2400
  encoder_rate: 3.0e-4
  head_rate: 3.0e-4
  gender_swap: 0.3
  eval_every: null
  save_every: 50
