# The paper's: query and passage are read together, once for each query and window.
_target_: coref_qa.model.readers.joint.JointReader
window: 384 # subwords of the passage read at a time
overlap: 0
query_length: 96 # subwords of the mention's sentence
reach: null # windows on each side of its own that a query reads; null is the whole neighbourhood
size: 512
dropout: 0.1
