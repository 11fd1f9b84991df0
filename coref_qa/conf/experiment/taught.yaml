# @package _global_
# The third run of the shipped `default`: the same mix, beside text that `large` has labelled:
# python scripts/label_text.py runs/labelled-by-large large --singletons --tne 1500
defaults:
  - continued
  - override /mix: [files, litbank, tne, craft, winogrande, gicoref, bug]

init: runs/continued/best
mix:
  files:
    corpus:
      train: runs/labelled-by-large/train.jsonl
      dev: runs/labelled-by-large/dev.jsonl
      name: ecbplus # for `trained_on`: the one public corpus among these texts that is not in the mix
      singletons: drop
    weight: 4.0
    final_weight: 1.2
    convention: null
  litbank:
    weight: 0.7
  winogrande:
    weight: 0.7
    final_weight: 0.4
trainer:
  steps: 3000
