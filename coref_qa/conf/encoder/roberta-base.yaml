# The encoder of the default model.
defaults: [custom, _self_]
name: FacebookAI/roberta-base
revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
