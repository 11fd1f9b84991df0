# path: your CoNLL-2012 folder of *_gold_conll files.
_target_: coref_qa.corpora.ontonotes
name: ontonotes
singletons: drop
path: ???
language: english
