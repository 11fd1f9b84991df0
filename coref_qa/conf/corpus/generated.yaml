# Short generated texts: namesakes, name variants, descriptions before names, speech tags, look-alike words.
_target_: coref_qa.corpora.generated
name: generated
singletons: drop
texts: 8000
