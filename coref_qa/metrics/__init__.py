"""Coreference metrics, equal to those of the CoNLL reference scorer."""

from coref_qa.metrics.module import load_module, score_with_module
from coref_qa.metrics.scoring import score

__all__ = ["load_module", "score", "score_with_module"]
