# Events and entities in English news. Fetch with: coref-qa data ecbplus
_target_: coref_qa.corpora.ecbplus
name: ecbplus
singletons: keep
