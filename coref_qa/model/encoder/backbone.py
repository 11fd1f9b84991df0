"""Fetching a BERT-like transformer and its tokenizer, from the cache first and without noise."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from coref_qa.core.errors import CorefError
from coref_qa.model.runtime.kernels import use_our_attention
from coref_qa.model.storage.hub import cache_first, cached_folder, load_tokenizer, quiet

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerFast

TINY = Path(__file__).parents[2] / "samples" / "tiny-encoder"
_DROPOUTS = ("hidden_dropout_prob", "attention_probs_dropout_prob", "dropout", "attention_dropout")


class UnstatedCasing(CorefError):
    pass


def load_backbone(
    name: str, *, revision: str | None, pretrained: bool, cased: bool | None, dropout: float
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    """The transformer and tokenizer called ``name``: a hub id, a folder, or ``tiny``."""
    folder = TINY if name == "tiny" else Path(name)
    bare = (folder / "vocab.txt").is_file() and not (folder / "tokenizer.json").is_file()
    if cased is None and bare:
        _require_stated_casing(folder, name)
    load = partial(_load, pretrained=pretrained, cased=cased, dropout=dropout)
    model, tokenizer = cache_first(folder, name, revision, load, what="encoder")
    # Any other shows only once it is loaded that it would never use its own capitals.
    lowered = cased is None and getattr(tokenizer, "do_lower_case", False)
    if lowered and sum(map(str.istitle, tokenizer.get_vocab())) > len(tokenizer) / 100:
        _require_stated_casing(folder if folder.is_dir() else cached_folder(name, revision) or folder, name)
    return model, tokenizer


@quiet()
def _load(
    source: str, revision: str | None, pretrained: bool, cased: bool | None, dropout: float
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    from transformers import AutoConfig, AutoModel

    where = {"revision": revision, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(source, **where)
    config.update({key: dropout for key in _DROPOUTS if hasattr(config, key)})
    casing = {} if cased is None else {"do_lower_case": not cased}
    tokenizer = load_tokenizer(source, revision, **casing)
    if pretrained:
        model, report = AutoModel.from_pretrained(
            source, config=config, dtype="float32", output_loading_info=True, use_kernels=False, **where
        )
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise ValueError(f"its weight {missing[0]} is missing")
    else:
        model = AutoModel.from_config(config, dtype="float32", trust_remote_code=False)
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    use_our_attention(model)
    return model, tokenizer


def _require_stated_casing(folder: Path, name: str) -> None:
    """A WordPiece vocabulary is lower-cased unless told otherwise, which ruins a cased model."""
    settings = folder / "tokenizer_config.json"
    if not settings.is_file() or "do_lower_case" not in json.loads(settings.read_bytes()):
        raise UnstatedCasing(
            f"{name} does not say whether its vocabulary is cased; set encoder.cased=true or false"
        )
