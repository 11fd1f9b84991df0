# Every noun phrase, possessive pronoun and named entity of a dependency parse.
_target_: coref_qa.model.proposers.rules.RuleProposer
pipeline: null # an installed spaCy pipeline or its folder, for text that has no parse of its own
drop_pleonastic: true # "It is raining"
drop_appositives: false # "Orla, the potter"
drop_predicates: false # "Orla is a potter"
anaphoricity: null # learn which spans the corpus marks, and drop those less likely than this
