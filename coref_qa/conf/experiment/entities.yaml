# @package _global_
# The entity scorer that the shipped models share.
# for name in ontogum litbank craft ecbplus; do coref-qa data $name; done
defaults:
  - override /corpus: ontogum
  - override /mix: [litbank, craft]
  - override /task: entities
  - override /tracker: none

init: default
corpus:
  leave_out: [essay, fiction, letter, podcast, whow]
augment:
  namesakes: 0.5
  variants: 0.4
task:
  across: {_target_: coref_qa.corpora.ecbplus, name: ecbplus, singletons: keep}
