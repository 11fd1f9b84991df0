# The answer expected to change most of the objective.
name: objective-change
