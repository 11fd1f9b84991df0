# The decision that is likeliest to be wrong.
name: expected-error
