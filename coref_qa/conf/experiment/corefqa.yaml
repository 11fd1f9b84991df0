# @package _global_
# The shipped `corefqa`. Its reader also learns hard pronouns and the generated kinds, and asks back.
defaults:
  - reread
  - override /mix: [winogrande, gicoref, generated]

corpus:
  leave_out: [essay, fiction, letter, podcast, whow]
mix:
  winogrande: {weight: 0.6, final_weight: 0.4}
  gicoref: {weight: 0.1}
  generated: {weight: 0.2}
query:
  words: 9 # what decides a hard pronoun often comes well after it
reread:
  ask_back: 2
  recover: false
  candidates: 4
  context: 24
  margin: 5
trainer:
  steps: 3200
