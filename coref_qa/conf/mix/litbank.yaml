defaults:
  - /corpus@litbank.corpus: litbank
  - _self_

litbank:
  weight: 0.6
  final_weight: null
  convention: litbank
