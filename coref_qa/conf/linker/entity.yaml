# Each mention is ranked against the clusters built so far.
_target_: coref_qa.model.linkers.entity.EntityLinker
max_distance: 1000 # a cluster is a candidate if it has a member among this many earlier spans
shortlist: 30 # clusters that are scored in full
string_match: true # tell pairs which words they share, as qa is told
size: 512 # of a span's vector, and of a cluster's
dropout: 0.1
