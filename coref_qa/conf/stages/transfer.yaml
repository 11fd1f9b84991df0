# Train the whole model on another corpus first: corpus@stages.transfer.corpus=NAME
defaults:
  - /corpus@transfer.corpus: ontogum
  - _self_

transfer:
  task: coreference
  trainer: # keys that differ from the run's
    steps: 2000
    eval_every: null
