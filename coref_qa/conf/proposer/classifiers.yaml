# The paper's: the mean of three binary classifiers, of a span's start, its end and both.
_target_: coref_qa.model.proposers.classifiers.ClassifierProposer
max_width: 10 # words in the widest mention
ratio: 0.2 # proposals a word
min_probability: 1.0e-6 # so that the ratio alone decides
hidden: 256
dropout: 0.1
