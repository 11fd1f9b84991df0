# The marked mention and a few words on each side.
defaults: [markers, _self_]
words: 5
