# @package _global_
# The shipped `default`. It also learns from text that `large` has labelled:
# python scripts/label_text.py runs/labelled-by-large large --singletons --tne 1500
defaults:
  - mixed
  - override /mix: [files, litbank, tne, craft, winogrande, gicoref, bug, generated]

mix:
  files:
    corpus:
      train: runs/labelled-by-large/train.jsonl
      dev: runs/labelled-by-large/dev.jsonl
      name: ecbplus # for `trained_on`: the one public corpus among these texts that is not in the mix
      singletons: drop
    weight: 1.6
    final_weight: 0.8
    convention: null
  winogrande: {weight: 1.0, final_weight: 0.8}
  generated: {weight: 0.7}
trainer:
  steps: 12000
