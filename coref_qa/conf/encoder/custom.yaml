# Any BERT-like encoder: encoder=custom encoder.name=HUB_ID_OR_FOLDER
_target_: coref_qa.model.encoder.Encoder
name: ???
revision: null # a commit on the hub
pretrained: true
cased: null # null trusts the tokenizer's own settings
window: 512 # subwords read at a time
overlap: 0 # subwords that neighbouring windows share
dropout: 0.0 # costs a quarter or more of a CPU step
layers: null # keep only so many of the lowest layers
speakers: true # false hides who speaks
frozen_embeddings: true # updating the table of subwords would dominate a CPU step
