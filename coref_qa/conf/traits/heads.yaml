# Each mention's type and kind, learned from the documents that have entity types or a parse.
# Without this group, the linker takes a capital for the sign of a name.
_target_: coref_qa.model.traits.Traits
size: 128
weight: 0.05 # of their loss
