"""Coreference metrics, equal to those of the CoNLL reference scorer."""

from coref_qa.metrics.scoring import score

score_with_module = score

__all__ = ["score", "score_with_module"]
