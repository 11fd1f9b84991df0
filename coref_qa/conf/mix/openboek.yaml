defaults:
  - /corpus@openboek.corpus: openboek
  - _self_

openboek:
  weight: 0.5
  final_weight: null
  convention: null
