# @package _global_
# `default`, trained further on LitBank alone; the shipped `literary` is a convention of `large`.
# Short excerpts come first, and then ones up to a whole document long, with genders swapped.
defaults:
  - override /corpus: litbank
  - override /encoder: roberta-base
  - override /stages: [transfer]

init: default
reader:
  query_layers: 0
linker:
  backward: false
stages:
  transfer:
    corpus: ${corpus} # so that both see the same fold
    trainer:
      steps: 560
      min_words: 400
      max_words: 1400
      encoder_rate: 4.0e-4
      head_rate: 8.0e-4
      gender_swap: 0.0
trainer:
  steps: 150
  batch_size: 2
  min_words: 1200
  max_words: 2800
  adapter_rank: 32
  frozen_layers: 4
  encoder_rate: 3.0e-4
  head_rate: 5.0e-4
  gender_swap: 0.5
  eval_every: null
  save_every: 25
