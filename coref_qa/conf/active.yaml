defaults:
  - output
  - corpus: litbank
  - strategy: ensemble
  - encoder: null # adds the cosine of its mention vectors as a feature
  - trainer: default # for finetune
  - _self_

seed: 1
documents: 10 # at most this many training documents, drawn by the seed, are asked about; null is all
questions: 0.5 # for each of their mentions
unseen: null # the split that is scored with the learned metric alone: dev, or test if anything is chosen on dev
features: english # or neutral, events
across: false # entities span documents; the corpus must be ECB+
mentions: all # or ECB+'s events or entities

oracle:
  noise: 0.0 # the share of simulated answers that are wrong
careful: null # get a second answer before moving a large entity; null means if there is noise

metric: null # start from the metric.json of an earlier run
model: null # a model whose link scores are features; it must not have been trained on the documents
finetune: false # then train that model on the answers
tune: false # first set the learner's numbers by line search on dev

learner:
  between: 1.0 # the weight of the between-cluster term; 0 is the baseline BL
  threshold: 0.33 # a cluster is worth this share of the highest similarity
  k_penalty: 0.0 # λ', for each mention and as a share of the highest similarity
  sieve: 1.0 # a mention stays alone if its highest similarity is under this multiple of the mean
  must_weight: 1.0 # the penalties for breaking an answer, if careful
  cannot_weight: 1.0
  restarts: 10

trainer:
  steps: 120
  min_words: 400
  encoder_rate: 2.0e-4
  head_rate: 4.0e-4
  eval_every: null
