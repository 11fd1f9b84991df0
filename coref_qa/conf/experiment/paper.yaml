# @package _global_
# CorefQA as Wu et al. 2020 trained it. Add corpus.path=YOUR_CONLL_2012_FOLDER.
# Settings marked "ours" are not taken from the paper.
defaults:
  - override /corpus: ontonotes
  - override /encoder: spanbert-base
  - override /proposer: classifiers
  - override /reader: joint
  - override /stages: [squad, quoref, proposer]

encoder:
  window: 512
  overlap: 256
  dropout: 0.1
  frozen_embeddings: false
reader:
  window: 384 # ours: with the query and the control tokens, 512 subwords
  overlap: 192
  query_length: 123
  span_network: true
linker:
  max_answers: 50
  direction: both
  neighbourhood: 100000 # the whole document
  memory: 0
  fade: 0.0
  pair_features: false
  mention_logits: true
  recover: 0.2 # ours: each query nominates its best unproposed span
  recover_reach: 100000
  train_queries: 8 # ours, like the steps and sizes below
stages:
  squad:
    trainer: {steps: 8000, encoder_rate: 2.0e-5}
  quoref:
    trainer: {steps: 2000, encoder_rate: 2.0e-5}
  proposer:
    trainer: {steps: 4000}
trainer:
  steps: 20000
  batch_size: 8
  min_words: 600
  max_words: 1200
  speaker_dropout: 0.0
  encoder_rate: 1.0e-5
  head_rate: 2.0e-4
  gradient_checkpointing: true
  eval_every: 2000
