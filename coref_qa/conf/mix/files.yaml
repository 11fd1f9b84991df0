# Your own data beside the run's corpus: mix=[files] mix.files.corpus.train=PATH mix.files.corpus.dev=PATH
defaults:
  - /corpus@files.corpus: files
  - _self_

files:
  weight: 1.0 # how often it is drawn; the run's corpus has the weight 1
  final_weight: null # what the weight has become by the last step; null keeps it
  convention: files # the name of its own proposer and cue; null shares the run's corpus's
