# The paper's query: the mention's sentence, with markers around the mention.
_target_: coref_qa.model.readers.queries.Template
template: "{before} <mention> {mention} </mention> {after}" # also {sentence}, {who} and {wh}
words: 40 # the most in {before}, and in {after}
