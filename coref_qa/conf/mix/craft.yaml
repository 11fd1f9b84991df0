defaults:
  - /corpus@craft.corpus: craft
  - _self_

craft:
  weight: 0.2
  final_weight: 0.0
  convention: craft
