defaults:
  - _self_
  - output
  - corpus: litbank
  - mix: []
  - augment: null
  - encoder: minilm-l6
  - proposer: span
  - reader: shared
  - linker: qa
  - traits: null
  - decoding: null
  - reread: null
  - query: null
  - task: null
  - trainer: default
  - tracker: wandb
  - stages: []
  - experiment: null

seed: 1
init: null # a model to take weights from: a shipped name, a folder or a hub id
