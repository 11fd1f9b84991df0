# A mention-pair classifier (Soon et al. 2001).
_target_: coref_qa.model.linkers.pair.PairLinker
max_distance: 250 # earlier spans that can be a span's antecedent
sampling: soon # the closest antecedent and the spans between; or all pairs
decoding: closest # or best: which of the answers above one half is taken
string_match: true # tell pairs which words they share, as qa is told
size: 512 # of a span's vector
dropout: 0.1
