defaults:
  - /corpus@bug.corpus: bug
  - _self_

bug:
  weight: 0.05
  final_weight: null
  convention: null
