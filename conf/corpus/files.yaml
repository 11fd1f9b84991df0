# Your own data: each split is a file or folder in any format, or a list of them.
_target_: coref_qa.corpora.from_files
name: files
singletons: keep
train: ???
dev: ???
test: null
