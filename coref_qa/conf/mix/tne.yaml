defaults:
  - /corpus@tne.corpus: tne
  - _self_

tne:
  weight: 1.5
  final_weight: 0.1
  convention: tne
