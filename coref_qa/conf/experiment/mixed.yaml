# @package _global_
# What the recipes of the shipped English models share: eight corpora, without GUM's non-commercial genres.
# for name in ontogum litbank tne craft pronouns; do coref-qa data $name; done
defaults:
  - override /corpus: ontogum
  - override /mix: [litbank, tne, craft, winogrande, gicoref, bug, generated]
  - override /augment: kinds
  - override /encoder: roberta-base
  - override /traits: heads
  - override /decoding: entities

corpus:
  every_mention: true
  leave_out: [essay, fiction, letter, podcast, whow]
mix:
  litbank: {weight: 0.7}
  tne: {weight: 0.25, final_weight: 0.1}
  craft: {weight: 0.1, final_weight: 0.05}
  winogrande: {weight: 0.7, final_weight: 0.5}
reader:
  query_layers: 0
linker:
  backward_size: 128
trainer:
  steps: 5000
  max_words: 1300
  adapter_rank: 32
  frozen_layers: 4
  encoder_rate: 3.0e-4
  head_rate: 6.0e-4
  gender_swap: 0.4
  eval_every: null
  save_every: 50
