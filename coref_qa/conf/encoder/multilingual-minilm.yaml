# Twelve narrow layers with XLM-R's vocabulary, for trying ideas in many languages.
defaults: [custom, _self_]
name: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
window: 256
