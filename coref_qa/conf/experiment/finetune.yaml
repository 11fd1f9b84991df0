# @package _global_
# Go on training a model on your own files. Add corpus.train=PATH corpus.dev=PATH.
# The encoder, proposer, reader, linker, adapter rank and frozen layers are those of `init`.
defaults:
  - override /corpus: files
  - override /encoder: null
  - override /proposer: null
  - override /reader: null
  - override /linker: null

init: default
trainer:
  steps: 400
  encoder_rate: 2.0e-4
  head_rate: 4.0e-4
  eval_every: 50
  save_every: 50
  patience: 4
