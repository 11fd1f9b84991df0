"""The flags that choose a model and how it reads."""

import argparse
from typing import Any

from coref_qa.core.errors import CorefError


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    shipped = "default, large, fast, literary, corefqa, multilingual, a checkpoint folder or a hub id"
    add("--model", action="append", metavar="NAME_OR_DIR", help=shipped)
    add("--convention", metavar="NAME", help="whose annotation rules to follow, if the model learned several")
    add(
        "--reader",
        metavar="NAME_OR_DIR",
        help="reread with this QA checkpoint, language model or module:function",
    )
    add("--query", metavar="Q", help="markers, window, question, wh, or a template with {mention}")
    add("--reread", type=float, metavar="SHARE", help="of the queries, the least sure first: from 0 to 1")
    add("--device", metavar="D", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")


def model_settings(options: argparse.Namespace) -> dict[str, Any]:
    """As ``load`` takes them, for the first model."""
    if len(options.model or ()) > 1 and getattr(options, "to", None) != "html":
        raise CorefError("--model is given twice; only predict --to html compares several models")
    given = {name: getattr(options, name) for name in ("convention", "reader", "query", "reread", "device")}
    return {"model": options.model[0] if options.model else "default", **given}
