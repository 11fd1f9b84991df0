# The paper's large encoder. It ships no tokenizer settings, so its casing must be stated.
defaults: [custom, _self_]
name: SpanBERT/spanbert-large-cased
revision: null
cased: true
