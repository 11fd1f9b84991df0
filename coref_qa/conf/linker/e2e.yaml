# End-to-end span ranking (Lee et al. 2017).
_target_: coref_qa.model.linkers.ranking.RankingLinker
max_distance: 250 # earlier spans that can be a span's antecedent
shortlist: null # of those, how many survive a cheap bilinear score; null scores all in full
refinements: 0 # times that a span takes in its expected antecedent
string_match: true # tell pairs which words they share, as qa is told; the papers do not
size: 512 # of a span's vector
dropout: 0.1
