# @package _global_
# The paper's reader, cut down to run on two cores. Add init=RUN/best from experiment=quick,
# which stands in for the paper's pre-training of the proposer.
defaults:
  - override /corpus: litbank
  - override /encoder: minilm-l6
  - override /reader: joint

reader:
  window: 128
  query_length: 40
  reach: 1
linker:
  train_queries: 8
trainer:
  steps: 200
  min_words: 200
  max_words: 500
  encoder_rate: 1.0e-4
  eval_every: null
  log_every: 20
