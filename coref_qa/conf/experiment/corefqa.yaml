# @package _global_
# The shipped `corefqa`, whose reader asks back, and also learns hard pronouns, namesakes and speech tags.
# The reader starts from `large`'s adapters, and is shipped over `default`.
defaults:
  - reread
  - override /mix: [winogrande, gicoref, generated]

init: large
corpus:
  leave_out: [essay, fiction, letter, podcast, whow]
mix:
  winogrande: {weight: 0.6, final_weight: 0.5}
  gicoref: {weight: 0.08}
  generated: {weight: 0.3}
query:
  words: 9 # what decides a hard pronoun often comes well after it
reread:
  reader: FacebookAI/roberta-large
  revision: 722cf37b1afa9454edce342e7895e588b6ff1d59
  frozen_layers: 12
  share: 0.04
  sure: 0.9
  eagerness: 0.5
  ask_back: 2
  candidates: 4
  context: 24
  margin: 5
  recover: false
trainer:
  steps: 1900
  encoder_rate: 2.5e-4
