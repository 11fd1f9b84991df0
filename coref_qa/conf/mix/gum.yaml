defaults:
  - /corpus@gum.corpus: gum
  - _self_

gum:
  weight: 0.5
  final_weight: null
  convention: gum
