# People only, with singular "they". Fetch with: coref-qa data gicoref
_target_: coref_qa.corpora.gicoref
name: gicoref
singletons: drop
