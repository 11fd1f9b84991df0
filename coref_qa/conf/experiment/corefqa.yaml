# @package _global_
# The shipped `corefqa`, whose reader also learns hard pronouns.
defaults:
  - reread
  - override /mix: [winogrande, gicoref]

corpus:
  leave_out: [essay, fiction, letter, podcast, whow]
mix:
  winogrande: {weight: 0.5, final_weight: 0.3}
  gicoref: {weight: 0.12}
query:
  words: 9 # what decides a hard pronoun often comes well after it
trainer:
  steps: 2400
