# path: your folder of one or more CorefUD treebanks.
_target_: coref_qa.corpora.corefud
name: corefud
singletons: drop
path: ???
treebanks: [] # only these, by name or language, such as [es_ancora,de]; empty is all
leave_out: [] # treebanks or languages that leave train, and nothing else
