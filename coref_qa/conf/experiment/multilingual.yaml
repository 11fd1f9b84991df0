# @package _global_
# The shipped `multilingual`. Give corpus.path=FOLDER, with the treebanks that its card lists.
# for name in ontogum openboek; do coref-qa data $name; done
defaults:
  - override /corpus: corefud
  - override /mix: [treebanks, openboek, ontogum, generated]
  - override /encoder: xlm-roberta-base
  - override /traits: heads
  - override /decoding: entities

corpus:
  treebanks: [es_ancora]
mix:
  openboek:
    corpus: {singletons: drop}
  ontogum:
    corpus:
      every_mention: true
      leave_out: [essay, fiction, letter, podcast, whow]
  generated: {weight: 0.15, final_weight: null}
augment:
  short: 0.1
proposer:
  max_width: 48 # one Spanish mention in fifty is wider than 30 words
reader:
  query_layers: 0
linker:
  backward_size: 128
trainer:
  steps: 8700
  min_words: 200
  max_words: 700
  speaker_dropout: 0.4
  adapter_rank: 32
  frozen_layers: 5
  encoder_rate: 5.0e-4
  head_rate: 1.0e-3
  eval_every: null
  save_every: 100
