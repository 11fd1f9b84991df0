# After the first pass, ask a reader about the least sure queries.
_target_: coref_qa.model.readers.rereading.Rereader
reader: deepset/roberta-base-squad2 # a hub id or a folder
revision: null # a commit on the hub
share: 0.15 # of each document's queries
sure: 1.0 # a query whose choice has this probability is left alone, even within that share
weight: 1.0 # the reader's share of a reread answer's score; the first pass has the rest
eagerness: 0.0 # added to every reread answer's score: more recall, less precision
candidates: 5 # the first pass's best answers that the passage shows, at most two from one entity
context: 32 # words of the passage before the mention
margin: 6 # words of the passage on each side of a candidate
ask_back: 0 # this many of the best entities ask back, and the others are dropped; 0 for none
recover: true # the reader's best span is an answer even if the first pass did not offer it
abstains: true # the reader also says whether there is an antecedent; if not, the first pass does
adapter_rank: null # of the adapters that task=reread trains
frozen_layers: 0 # the reader's lowest layers get none
