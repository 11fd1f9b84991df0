# The sentence as a question, with "who", "whose" or "what" for the mention.
defaults: [markers, _self_]
template: "{before} {wh} {after} ?"
