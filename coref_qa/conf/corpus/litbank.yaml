# English novels. Fetch with: coref-qa data litbank
_target_: coref_qa.corpora.litbank
name: litbank
singletons: keep
fold: 0
