defaults:
  - /corpus@gicoref.corpus: gicoref
  - _self_

gicoref:
  weight: 0.1
  final_weight: null
  convention: null
