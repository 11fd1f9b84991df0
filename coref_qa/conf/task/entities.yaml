# Train only the entity scorer, on the pieces that `init` makes of the corpus and of those in `mix`.
name: entities
words: 60000 # the most that are read of each split of each corpus
cuts: 4 # each text is learned again in this many pieces, which stand for long distances
size: 32 # of the hidden layer
steps: 3000
across: null # a corpus with labels across documents, to train the scorer of an index too: see experiment=entities
