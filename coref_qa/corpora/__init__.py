"""Corpora as ``datasets.DatasetDict``. Importing this package does not import ``datasets``."""

from coref_qa.corpora.generated import generated
from coref_qa.corpora.own import corefud, from_files, ontonotes
from coref_qa.corpora.probe_files import read_gap, read_winobias, read_winogender, read_wsc
from coref_qa.corpora.probes import gap, winobias, wsc
from coref_qa.corpora.public import (
    bug,
    craft,
    ecbplus,
    gicoref,
    gum,
    litbank,
    ontogum,
    openboek,
    tne,
    winogrande,
)
from coref_qa.corpora.questions import quoref, read_questions, squad
from coref_qa.corpora.table import documents

__all__ = [
    "bug",
    "corefud",
    "craft",
    "documents",
    "ecbplus",
    "from_files",
    "gap",
    "generated",
    "gicoref",
    "gum",
    "litbank",
    "ontogum",
    "ontonotes",
    "openboek",
    "quoref",
    "read_gap",
    "read_questions",
    "read_winobias",
    "read_winogender",
    "read_wsc",
    "squad",
    "tne",
    "winobias",
    "winogrande",
    "wsc",
]
