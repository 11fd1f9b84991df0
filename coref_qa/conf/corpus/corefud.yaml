# path: your folder of one or more CorefUD treebanks.
_target_: coref_qa.corpora.corefud
name: corefud
singletons: drop
path: ???
