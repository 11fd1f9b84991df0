"""Rewriting with names that come from outside the text."""

from collections.abc import Mapping
from dataclasses import replace as changed

from coref_qa.api.prediction import Prediction
from coref_qa.api.rewriting import Edit, Rewrite
from coref_qa.core.document import Span
from coref_qa.text.segmentation.markup import prose_of


def renamed(
    prediction: Prediction, names: Mapping[Span, str], *, min_confidence: float, replace: str, style: str
) -> Rewrite:
    """``names`` has, by the characters of any of its mentions, what an entity is called elsewhere."""
    prose = prose_of(prediction.document)

    def written(name: str, start: int, end: int) -> str | None:
        return prose.written(*prose.from_source(start, end), name) if prose else name

    edits = []
    for edit in prediction.rewrite(min_confidence, replace, style).edits:
        first, place = edit.entity.mentions[0], (edit.start_char, edit.end_char)
        name = names.get((first.start_char, first.end_char), edit.entity.name)
        old, new = written(edit.entity.name, *place), written(name, *place)
        if old and new and (at := edit.replacement.lower().rfind(old.lower())) >= 0 and _fuller(new, old):
            new = new[0].upper() + new[1:] if edit.replacement[at].isupper() and not at else new
            text = edit.replacement[:at] + new + edit.replacement[at + len(old) :]
            edit = changed(edit, replacement=text, entity=changed(edit.entity, name=name))
        edits.append(edit)
    # The text's own fullest name is a short one too, where the collection knows a longer.
    for entity in prediction.entities if replace == "all" and prediction.evidence.learned else ():
        for mention in (own for own in entity.mentions if entity.named and own.text == entity.name):
            start, end = mention.start_char, mention.end_char
            name = names.get((start, end), entity.name)
            annotate = style == "annotate" or prediction.language != "en"
            new = written(f"{mention.text} [{name}]" if annotate else name, start, end)
            if (
                new
                and _fuller(name, entity.name)
                and not any(e.start_char < end and start < e.end_char for e in edits)
            ):
                edits.append(Edit(start, end, mention.text, new, changed(entity, name=name), 1.0))
    return Rewrite(prediction.text, sorted(edits, key=lambda edit: edit.start_char))


def _fuller(name: str, own: str) -> bool:
    return name.casefold() != own.casefold() and not {*name.split()} <= {*own.split()}
