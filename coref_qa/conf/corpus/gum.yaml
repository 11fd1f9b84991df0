# GUM with every mention. Fetch with: coref-qa data gum
_target_: coref_qa.corpora.gum
name: gum
singletons: keep
