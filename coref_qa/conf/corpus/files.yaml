# Your own data: each split is a file or folder in any format, or a list of them.
_target_: coref_qa.corpora.from_files
name: files
singletons: auto # keep if the training files have any; or keep, drop
train: ???
dev: ???
test: null
language: null # an ISO 639 code, for files that state none
