# Reads windows of up to 8,192 subwords.
defaults: [custom, _self_]
name: answerdotai/ModernBERT-base
revision: 8949b909ec900327062f0ebf497f51aef5e6f0c8
