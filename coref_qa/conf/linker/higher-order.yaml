# Coarse-to-fine, with spans refined from their expected antecedents (Lee et al. 2018).
defaults: [c2f, _self_]
refinements: 1
