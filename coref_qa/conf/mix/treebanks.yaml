# The treebanks that `multilingual` learns beside Spanish, from the CorefUD folder of the run's corpus.
# Weights follow the square root of their sizes, but are lower for those that mark only some kinds of entity,
# or only one genre. Those have a convention of their own, so that raw text does not inherit it.
russian:
  corpus: {_target_: "${corpus._target_}", name: corefud, singletons: drop, path: "${corpus.path}", treebanks: [ru_rucor]}
  weight: 0.65
  final_weight: null
  convention: null
norwegian:
  corpus: {_target_: "${corpus._target_}", name: corefud, singletons: drop, path: "${corpus.path}", treebanks: [no_bokmaalnarc, no_nynorsknarc]}
  weight: 0.9
  final_weight: null
  convention: null
french:
  corpus: {_target_: "${corpus._target_}", name: corefud, singletons: drop, path: "${corpus.path}", treebanks: [fr_democrat]}
  weight: 0.25
  final_weight: null
  convention: null
german:
  corpus: {_target_: "${corpus._target_}", name: corefud, singletons: drop, path: "${corpus.path}", treebanks: [de_gerdracor]}
  weight: 0.9
  final_weight: null
  convention: plays
french_novels:
  corpus: {_target_: "${corpus._target_}", name: corefud, singletons: drop, path: "${corpus.path}", treebanks: [fr_litbankfr]}
  weight: 0.5
  final_weight: null
  convention: people
korean:
  corpus: {_target_: "${corpus._target_}", name: corefud, singletons: drop, path: "${corpus.path}", treebanks: [ko_koconovel]}
  weight: 0.35
  final_weight: null
  convention: people
indonesian:
  corpus: {_target_: "${corpus._target_}", name: corefud, singletons: drop, path: "${corpus.path}", treebanks: [id_indocoref]}
  weight: 0.3
  final_weight: null
  convention: people
latvian:
  corpus: {_target_: "${corpus._target_}", name: corefud, singletons: drop, path: "${corpus.path}", treebanks: [lv_fullstack]}
  weight: 0.25
  final_weight: null
  convention: paragraphs
