# @package _global_
# The shipped `corefqa`, whose reader asks back, and also learns hard pronouns, namesakes and speech tags.
defaults:
  - reread
  - override /mix: [winogrande, gicoref, generated]

corpus:
  leave_out: [essay, fiction, letter, podcast, whow]
mix:
  winogrande: {weight: 0.6, final_weight: 0.5}
  gicoref: {weight: 0.08}
  generated: {weight: 0.3}
query:
  words: 9 # what decides a hard pronoun often comes well after it
reread:
  share: 0.04
  sure: 0.9
  eagerness: 0.5
  ask_back: 2
  candidates: 4
  context: 24
  margin: 5
  recover: false
trainer:
  steps: 4000
