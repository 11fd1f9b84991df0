# The most similar pair in different clusters.
name: closest-apart
