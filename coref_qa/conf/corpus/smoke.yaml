# Nine short, model-labelled documents that ship in the package.
_target_: coref_qa.samples.corpus
name: smoke
singletons: keep
