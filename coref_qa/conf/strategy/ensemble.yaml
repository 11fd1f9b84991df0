# The pick of whichever of six strategies has the highest ratio of best score to mean score.
name: ensemble
