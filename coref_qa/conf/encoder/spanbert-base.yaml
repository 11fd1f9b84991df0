# The paper's encoder. It ships no tokenizer settings, so its casing must be stated.
defaults: [custom, _self_]
name: SpanBERT/spanbert-base-cased
revision: null
cased: true
