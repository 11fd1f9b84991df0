# Pre-train the proposer, and the encoder under it, on the mentions of the run's corpus.
proposer:
  task: mentions
  trainer: # keys that differ from the run's
    steps: 500
    eval_every: null
