defaults:
  - _self_
  - output
  - corpus: ontogum

model: default # a shipped name, a checkpoint folder or a hub id
split: dev
mentions: predicted # or gold
device: null
precision: auto
