_target_: coref_qa.model.linkers.qa.QALinker
mention_weight: 0.5 # the mention scores' share of a link's score
max_answers: 50 # answers that a query keeps and asks back
backward: true
backward_size: 0 # answers ask back with a projection of their own, of this size; 0 shares the reader's
direction: earlier # or both, as in the paper
recover: 0.03 # at most this many unproposed spans a word become answers
neighbourhood: 2048 # subwords within which every span can be an answer
memory: 256 # mentions of earlier entities that can be answers from any distance
fade: 1.0 # beyond 512 words, what an answer loses for each doubling of its distance; names lose nothing
eagerness: 0.0 # outside training, added to every answer's score: more recall, less precision
boundary_weight: 0.1 # the loss on answers' first and last words
train_queries: null # sample this many queries from each excerpt in training
asked_back: null # only this many of the best answers ask back, in training and prediction alike; null is all
recover_reach: 256 # words from a query within which unproposed spans are searched for
pair_features: true # distance, speakers, nesting and shared words add to the reader's scores
mention_logits: false # a mention's score is a logit, not a log-probability
