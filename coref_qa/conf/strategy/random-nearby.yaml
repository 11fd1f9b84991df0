# Any open pair at most ten mentions apart.
name: random-nearby
