# The labelled mentions. The model can then only resolve text whose mentions are given.
_target_: coref_qa.model.proposers.gold.GoldProposer
