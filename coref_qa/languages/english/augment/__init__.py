"""Labelled English text, rewritten into kinds that corpora lack."""

from coref_qa.languages.base import Augmentation
from coref_qa.languages.english.augment import dialogue, names, namesakes, pronouns

AUGMENTATIONS: dict[str, Augmentation] = {
    "speech_tags": dialogue.with_speech_tags,
    "speaker_labels": dialogue.with_speaker_labels,
    "namesakes": namesakes.with_namesakes,
    "variants": namesakes.with_name_variants,
    "descriptions": names.with_descriptions_first,
    "roles": names.with_roles,
    "placeholders": names.with_placeholders,
    "defined_terms": names.with_defined_term,
    "singular_they": pronouns.with_singular_they,
    "collective_they": pronouns.with_collective_they,
    "lone_possessives": pronouns.with_lone_possessives,
}
