# GUM in the conventions of OntoNotes. Fetch with: coref-qa data ontogum
_target_: coref_qa.corpora.ontogum
name: ontogum
singletons: drop
hold_out: [] # genres that leave train and become dev, such as [news,vlog]
leave_out: [] # genres that leave train, and nothing else
every_mention: false # train also has the mentions that only GUM marks, as singletons
