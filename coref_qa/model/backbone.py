"""Fetching a BERT-like transformer and its tokenizer, from the cache first and without noise."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerFast
from transformers.utils import logging

from coref_qa.errors import CorefError
from coref_qa.model.kernels import ATTENTION

TINY = Path(__file__).parents[1] / "samples" / "tiny-encoder"
_DROPOUTS = ("hidden_dropout_prob", "attention_probs_dropout_prob", "dropout", "attention_dropout")


@contextmanager
def quiet() -> Iterator[None]:
    """Silence transformers' reports and progress bars, and put its settings back after."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_backbone(
    name: str, *, revision: str | None, pretrained: bool, cased: bool | None, dropout: float
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    """The transformer and tokenizer called ``name``: a hub id, a folder, or ``tiny``."""
    source = str(TINY) if name == "tiny" else name
    if cased is None:
        _require_stated_casing(Path(source))
    with quiet():
        try:
            # A cached encoder must load with no network, and without waiting for a time-out.
            return _load(source, revision, pretrained, cased, dropout, offline=True)
        except (OSError, ValueError, SafetensorError) as error:
            if Path(source).is_dir():
                raise CorefError(f"{name}: cannot load this folder as an encoder: {error}") from error
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"Downloading the encoder {name}; this happens once.", file=sys.stderr)
    try:
        with quiet():
            return _load(source, revision, pretrained, cased, dropout, offline=False)
    except (OSError, ValueError, SafetensorError) as error:
        raise CorefError(
            f"the encoder {name!r} is not a folder, is not in the Hugging Face cache and could not be "
            f"downloaded ({str(error).splitlines()[0]}). Check the name and connect to the network once, or "
            "point HF_HOME at a cache that holds it."
        ) from error


def _load(
    source: str, revision: str | None, pretrained: bool, cased: bool | None, dropout: float, *, offline: bool
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    where = {"revision": revision, "local_files_only": offline, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(source, **where)
    config.update({key: dropout for key in _DROPOUTS if hasattr(config, key)})
    casing = {} if cased is None else {"do_lower_case": not cased}
    tokenizer = AutoTokenizer.from_pretrained(source, **casing, **where)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("its vocabulary is missing")
    if pretrained:
        model, report = AutoModel.from_pretrained(
            source, config=config, dtype="float32", output_loading_info=True, **where
        )
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise ValueError(f"its weight {missing[0]} is missing")
    else:
        model = AutoModel.from_config(config, dtype="float32", trust_remote_code=False)
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    if model._supports_attention_backend:
        model.set_attn_implementation(ATTENTION)
    return model, tokenizer


def _require_stated_casing(folder: Path) -> None:
    """A bare WordPiece vocabulary is lower-cased unless told otherwise, which ruins a cased model."""
    vocabulary, settings = folder / "vocab.txt", folder / "tokenizer_config.json"
    if not vocabulary.is_file() or (folder / "tokenizer.json").is_file():
        return
    if not settings.is_file() or "do_lower_case" not in json.loads(settings.read_bytes()):
        raise CorefError(
            f"{folder} does not say whether its vocabulary is cased; set encoder.cased=true or false"
        )
