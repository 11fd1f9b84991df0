"""Corpora as ``datasets.DatasetDict``. Importing this package does not import ``datasets``."""

from coref_qa.corpora.own import from_files
from coref_qa.corpora.public import gum, litbank, ontogum
from coref_qa.corpora.table import documents

__all__ = ["documents", "from_files", "gum", "litbank", "ontogum"]
