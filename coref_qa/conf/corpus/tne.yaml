# News, without its possessive pronouns. Fetch with: coref-qa data tne
_target_: coref_qa.corpora.tne
name: tne
singletons: keep
