# He, Gao and Chen 2021. For the large one, add encoder.name=microsoft/deberta-v3-large
defaults: [custom, _self_]
name: microsoft/deberta-v3-base
revision: null
