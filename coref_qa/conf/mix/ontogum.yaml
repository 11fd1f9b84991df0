defaults:
  - /corpus@ontogum.corpus: ontogum
  - _self_

ontogum:
  weight: 0.7
  final_weight: null
  convention: null
