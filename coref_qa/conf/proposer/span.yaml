_target_: coref_qa.model.proposers.span.SpanProposer
max_width: 30 # words in the widest mention
ratio: 0.35 # at most this many proposals a word
min_probability: 0.01 # less likely spans are not proposed, but can still be answers
hidden: 256
dropout: 0.1
