# Any open pair.
name: random
