# The paper's: query and passage are read together, once for each query and window.
_target_: coref_qa.model.readers.joint.JointReader
window: 384 # subwords of the passage read at a time
overlap: 0
query_length: 96 # subwords of the mention's sentence
reach: null # windows on each side of its own that a query reads; null is the whole neighbourhood
drop_unread: true # the other windows hold no answers; false gives their spans a reader's score of 0
span_network: false # score a span by a network over its two ends, not by a start plus an end score
size: 512
dropout: 0.1
