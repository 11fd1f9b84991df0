# Biomedical articles. Fetch with: coref-qa data craft
_target_: coref_qa.corpora.craft
name: craft
singletons: drop
