# Twelve narrow layers, uncased.
defaults: [custom, _self_]
name: sentence-transformers/all-MiniLM-L12-v2
revision: a50ef00143b4d5391434df20ae11632588ac25be
window: 256
