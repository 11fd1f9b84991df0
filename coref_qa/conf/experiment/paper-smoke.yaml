# @package _global_
# Every stage of the paper's recipe at toy size, with no download. Its model is of no use.
defaults:
  - paper
  - override /corpus: smoke
  - override /encoder: tiny
  - override /tracker: none

encoder: {window: 128, overlap: 32}
reader: {window: 64, overlap: 16, query_length: 24}
linker: {max_answers: 8, train_queries: 4}
stages:
  squad:
    data: {source: smoke}
    trainer: {steps: 4}
  quoref:
    data: {source: smoke, revision: null}
    trainer: {steps: 4}
  proposer:
    trainer: {steps: 8}
trainer:
  steps: 4
  batch_size: 1
  min_words: 40
  max_words: 80
  eval_every: null
