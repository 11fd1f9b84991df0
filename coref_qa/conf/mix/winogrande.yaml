defaults:
  - /corpus@winogrande.corpus: winogrande
  - _self_

winogrande:
  weight: 0.6
  final_weight: 0.3
  convention: null
