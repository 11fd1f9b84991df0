# @package _global_
# The shipped `literary` is the `litbank` convention of `large`.
defaults:
  - large
