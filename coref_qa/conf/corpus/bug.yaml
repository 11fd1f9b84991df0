# Pronouns for professions, one link an item. Fetch with: coref-qa data bug
_target_: coref_qa.corpora.bug
name: bug
singletons: drop
