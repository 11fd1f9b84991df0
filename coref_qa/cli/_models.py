"""The flags that choose a model and how it reads."""

import argparse
from typing import TYPE_CHECKING, Any

from coref_qa.core.errors import CorefError
from coref_qa.text.segmentation.size import MAX_WORDS

if TYPE_CHECKING:
    from coref_qa.jobs.inputs import Inputs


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


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    """What the commands that resolve many texts share."""
    add = parser.add_argument
    add(
        "--text-field",
        metavar="NAME",
        help="the column or JSON key that holds the text (a table's default: text)",
    )
    add("--language", metavar="CODE", help="of the texts, such as de (default: detected)")
    add("--workers", type=int, default=1, metavar="N", help="processes, dealt out over the cores or GPUs")
    add(
        "--precision",
        default="auto",
        choices=["auto", "fp32", "bf16", "int8"],
        help="default: the fastest here",
    )
    add(
        "--max-words",
        type=int,
        default=MAX_WORDS,
        metavar="N",
        help="refuse longer documents (default: %(default)s)",
    )


def check_job(options: argparse.Namespace, inputs: "Inputs") -> None:
    if options.workers < 1:
        raise CorefError(f"--workers is {options.workers}; give 1 or more")
    if options.text_field is not None and not inputs.tables and any(inputs.formats.values()):
        raise CorefError("--text-field is for tables and JSON records; if this is one, say which with --from")
