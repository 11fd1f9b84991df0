# @package _global_
# `fast`'s encoder on OntoGUM alone; the shipped model is `mixed-fast`, then `taught-fast`.
# It first learns from text that `default` has labelled:
# python scripts/label_text.py runs/model-labelled
defaults:
  - override /corpus: ontogum
  - override /encoder: minilm-l6
  - override /stages: [transfer]
  - override /corpus@stages.transfer.corpus: files

reader:
  query_layers: 0 # they would cost a third of its time, for less than 1 F1
linker:
  backward: false
stages:
  transfer:
    corpus:
      train: runs/model-labelled/train.jsonl
      dev: runs/model-labelled/dev.jsonl
    trainer:
      steps: 2400
trainer:
  steps: 750
  batch_size: 2
  adapter_rank: 64
  encoder_rate: 9.0e-4
  eval_every: null
