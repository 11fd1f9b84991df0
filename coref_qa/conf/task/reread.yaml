# Train only the rereader. The first pass is that of `init`, and stays as it is.
queries_from: fast # the model whose doubts are trained on: a model is too sure of its own training text
share: 0.4 # of that model's queries, the least sure
adapters_from_first_pass: false # start from the first pass's adapters, which must have the same shape
