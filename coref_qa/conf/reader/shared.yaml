# The passage is encoded once, and every query attends to it.
_target_: coref_qa.model.readers.shared.SharedReader
query_layers: 2
context: 256 # words on each side that a query attends to
size: 512
dropout: 0.1
