_target_: coref_qa.training.tracking.weights_and_biases
project: coref-qa
entity: null
mode: offline # online sends the run to your account
