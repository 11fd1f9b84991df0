defaults:
  - _self_
  - output
  - corpus: ontogum
  - query: null # or markers, window, question, wh

model: default # a shipped name, a checkpoint folder or a hub id
convention: null # one that the model learned; null is its first
split: dev
mentions: predicted # or gold
across: false # link entities between documents too; mentions is then entities, events or predicted
match: exact # or partial, head
probe: null # in place of the corpus: gap, winobias, winogender or wsc
probe_files: null # its files or their folder; null is the split from `coref-qa data probes`
device: null
precision: auto

# Null leaves the model's own value. Any other key of a part takes a plus: +linker.eagerness=-0.5
query:
  template: null
reread:
  reader: null # a question-answering checkpoint, a language model, or package.module:function
  share: null # of the queries
  weight: null # of the reader's scores; 1 for a reader named here
