# Dutch novels. Fetch with: coref-qa data openboek
_target_: coref_qa.corpora.openboek
name: openboek
singletons: keep
