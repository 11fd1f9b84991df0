# Pre-train the reader on SQuAD 2.0.
squad:
  task: questions
  data:
    source: rajpurkar/squad_v2 # a hub id, a folder, or squad for the copy from `coref-qa data qa`
    revision: null
    train: null # a file in place of the source's split: SQuAD's JSON, or .jsonl or .parquet rows
    dev: null
    multi_span: false # several answers are alternatives
  trainer: # keys that differ from the run's
    steps: 2000
    eval_every: null
