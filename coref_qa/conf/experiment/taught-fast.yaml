# @package _global_
# The second run of the shipped `fast`: the same mix, beside text that `mixed` has labelled:
# python scripts/label_text.py runs/model-labelled runs/mixed/best --singletons
defaults:
  - mixed-fast
  - override /mix: [files, litbank, tne, craft, winogrande, gicoref, bug]

init: runs/mixed-fast/best
mix:
  files:
    corpus:
      train: runs/model-labelled/train.jsonl
      dev: runs/model-labelled/dev.jsonl
      name: ecbplus # for `trained_on`: the one public corpus among these texts that is not in the mix
      singletons: drop
    weight: 5.0
    final_weight: 1.5
    convention: null
  tne:
    weight: 0.2
  craft:
    weight: 0.1
  winogrande:
    weight: 0.15
    final_weight: 0.15
trainer:
  steps: 2400
  encoder_rate: 5.0e-4
  head_rate: 5.0e-4
