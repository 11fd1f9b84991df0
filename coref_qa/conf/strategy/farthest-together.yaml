# The least similar pair in one cluster.
name: farthest-together
