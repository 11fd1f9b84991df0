_target_: coref_qa.training.tracking.weights_and_biases
project: coref-qa
entity: null
mode: offline # online sends the run to your account
queries: true # a table of sample queries, which quotes the dev texts
