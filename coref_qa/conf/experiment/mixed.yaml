# @package _global_
# roberta-base on seven corpora, without GUM's non-commercial genres: the first run of the shipped `default`,
# and the teacher of `fast`. Fetch the corpora with:
# for name in ontogum litbank tne craft pronouns; do coref-qa data $name; done
defaults:
  - override /corpus: ontogum
  - override /mix: [litbank, tne, craft, winogrande, gicoref, bug]
  - override /augment: kinds
  - override /encoder: roberta-base
  - override /decoding: entities

corpus:
  every_mention: true
  leave_out: [essay, fiction, letter, podcast, whow]
reader:
  query_layers: 0
linker:
  backward: false
trainer:
  steps: 3000
  max_words: 1000
  adapter_rank: 32
  frozen_layers: 4
  encoder_rate: 4.0e-4
  head_rate: 8.0e-4
  gender_swap: 0.4
  eval_every: null
  save_every: 50
