# @package _global_
# The paper's reader, cut down to run on two cores.
defaults:
  - override /corpus: litbank
  - override /encoder: minilm-l6
  - override /reader: joint
  - override /stages: [proposer]

reader:
  window: 128
  query_length: 40
  reach: 1
linker:
  train_queries: 8
  asked_back: 1
stages:
  proposer:
    trainer:
      steps: 150
trainer:
  steps: 150
  eval_every: null
  log_every: 20
