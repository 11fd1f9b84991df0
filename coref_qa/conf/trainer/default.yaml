steps: 2000
batch_size: null # examples a step, over all processes; null is one for each process
batch_words: null # an example is excerpts of this many words together, read in one pass; null is one excerpt
workers: null # processes that prepare examples; null is two for a GPU, and none for a CPU
min_words: 300 # each epoch cuts a document into excerpts of at most a length drawn between these
max_words: 900
speaker_dropout: 0.2 # the share of excerpts read without speakers, as raw text is
gender_swap: 0.0 # the share of excerpts read with genders swapped
encoder_rate: 2.0e-4 # for pretrained weights, or their adapters
head_rate: 1.0e-3 # for new weights
warmup: 0.06 # the share of steps before the rates start to fall
weight_decay: 0.01
clip: 1.0 # the largest gradient norm
adapter_rank: null # train low-rank adapters (LoRA) and freeze the pretrained weights
frozen_layers: 0 # the encoder's lowest layers are not trained, which saves their backward pass
precision: auto # bf16 where the device has it; or fp32, bf16, fp16; int8 speeds up frozen weights on a CPU
gradient_checkpointing: false
eval_every: 500 # steps; null scores dev at the end only
save_every: 250
log_every: 50
patience: null # stop after this many dev scores with no gain
match: exact # of mentions in the dev scores that choose checkpoints; or head, partial
