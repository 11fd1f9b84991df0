defaults:
  - /corpus@generated.corpus: generated
  - _self_

generated:
  weight: 0.6
  final_weight: null
  convention: null
