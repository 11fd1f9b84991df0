# Mention ranking on hand-built features. No transformer runs: only the encoder's embedding table is kept.
_target_: coref_qa.model.linkers.features.FeatureLinker
max_distance: 250 # earlier spans that can be a span's antecedent
