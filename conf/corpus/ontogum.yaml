# GUM in the conventions of OntoNotes. Fetch with: coref-qa data ontogum
_target_: coref_qa.corpora.ontogum
name: ontogum
singletons: drop
hold_out: [] # genres that leave train and become dev, such as [news,vlog]
