# Pre-train the reader on Quoref.
quoref:
  task: questions
  data:
    source: allenai/quoref # a hub id, a folder, or quoref for the copy from `coref-qa data qa`
    revision: refs/convert/parquet # the hub's own conversion, which needs no loading script
    train: null # a file in place of the source's split: SQuAD's JSON, or .jsonl or .parquet rows
    dev: null
    multi_span: true # several answers are the parts of one
  trainer: # keys that differ from the run's
    steps: 1000
    eval_every: null
