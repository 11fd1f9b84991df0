defaults:
  - /corpus@winogrande.corpus: winogrande
  - _self_

winogrande:
  weight: 0.4
  final_weight: 0.2
  convention: null
