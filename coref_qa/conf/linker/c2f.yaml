# Coarse-to-fine span ranking (Lee et al. 2018). The keys are explained in e2e.yaml.
defaults: [e2e, _self_]
max_distance: 1000
shortlist: 50
