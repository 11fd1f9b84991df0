# Devlin et al. 2019.
defaults: [custom, _self_]
name: google-bert/bert-base-cased
revision: cd5ef92a9fb2f889e972770a36d4ed042daf221e
cased: true
