_target_: coref_qa.training.tracking.nowhere
