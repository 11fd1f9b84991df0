# Untrained and in the package: for tests, with no download.
defaults: [custom, _self_]
name: tiny
revision: null
pretrained: false
