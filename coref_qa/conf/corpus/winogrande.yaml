# Hard pronouns, one link an item. Fetch with: coref-qa data winogrande
_target_: coref_qa.corpora.winogrande
name: winogrande
singletons: drop
