# @package _global_
# The third run of the shipped `fast`: as the second, but on the text that `large` labels for `taught`.
defaults:
  - taught-fast

init: runs/taught-fast/best
mix:
  files:
    corpus:
      train: runs/labelled-by-large/train.jsonl
      dev: runs/labelled-by-large/dev.jsonl
    weight: 6.0
    final_weight: 2.0
trainer:
  steps: 5000
