"""English text with mentions replaced by what they stand for."""

from functools import cached_property
from itertools import groupby

from coref_qa.core.document import Mention, Span
from coref_qa.languages.detection import is_foreign
from coref_qa.languages.english.rewrite import descriptions, speakers
from coref_qa.languages.english.rewrite.names import parts_of, shortens
from coref_qa.languages.english.rewrite.passage import Passage
from coref_qa.languages.english.rewrite.pronouns import Pronouns
from coref_qa.languages.name import Name
from coref_qa.languages.rewriter import Change, Rewriter

_CLITICS = ("'s", "'d", "'ll", "'re", "'ve", "'m")


class EnglishRewriter(Rewriter):
    @property
    def replaces(self) -> bool:
        return True

    @cached_property
    def names(self) -> list[str]:
        """A cluster with no name or description goes by its first mention."""
        names = [
            self._pronouns.spell(naming.phrase, frozenset([number]), 1, [])
            if naming.phrase
            else " ".join(self.document.clusters[number][0].text.split())
            for number, naming in enumerate(self._passage.namings)
        ]
        for speaker, number in self._speaker_clusters.items():
            names[number] = self._speaker_names[speaker]
        return names

    def proper_names(self, cluster: int) -> list[str]:
        phrases = self._passage.namings[cluster].phrases.values()
        return [" ".join(phrase.text(self.document).split()) for phrase in phrases if phrase.name]

    def changes(self, *, everything: bool) -> list[Change]:
        found = list(self._pronouns.changes())
        if everything:
            found += descriptions.changes(self._passage, self._pronouns)
        if self.transcript:
            found += speakers.changes(self._passage, self._speaker_names, self._speaker_clusters, self.found)
        found = [change for change in found if not self._is_foreign(change.mention.start)]
        return sorted(found, key=lambda change: (change.start_char, -change.end_char))

    def anchors(self, cluster: int) -> tuple[set[Span], set[Span]]:
        document, naming = self.document, self._passage.namings[cluster]
        assert naming.phrase
        name, parts = naming.phrase.text(document).lower(), parts_of(document, naming.phrase)
        phrases = {(mention.start, mention.end): phrase for mention, phrase in naming.phrases.items()}
        exact = {span for span, phrase in phrases.items() if phrase.text(document).lower() == name}
        names = {span for span, phrase in phrases.items() if phrase.name and naming.phrase.name}
        return exact, exact | {span for span in names if shortens(parts_of(document, phrases[span]), parts)}

    def end_of(self, mention: Mention) -> int:
        """Past any contracted verb, so that a note never splits "she's"."""
        clings = "".join(self._passage.words[mention.end : mention.end + 1]) in _CLITICS
        return self.document.offsets[mention.end - (not clings)][1]

    @cached_property
    def _passage(self) -> Passage:
        return Passage(self.document, self.faithful)

    @cached_property
    def _pronouns(self) -> Pronouns:
        return Pronouns(self._passage)

    @cached_property
    def _speaker_clusters(self) -> dict[str, int]:
        return speakers.speaker_clusters(self._passage) if self.transcript else {}

    @cached_property
    def _speaker_names(self) -> dict[str, str]:
        """Each one's label, or the fuller name that their cluster has: "Orla Venn" for ``ORLA:``."""
        names = {speaker: speaker for speaker in self.document.speakers if speaker}
        for speaker, number in self._speaker_clusters.items():
            phrase = self._passage.namings[number].phrase
            if (
                phrase
                and phrase.name
                and Name(tuple(speaker.lower().split())).shortens(parts_of(self.document, phrase))
            ):
                names[speaker] = phrase.text(self.document)
        return names

    @cached_property
    def _stretches(self) -> list[Span]:
        """For each word, the characters of its part of a sentence: in a quotation, or outside one."""
        passage, offsets = self._passage, self.document.offsets
        found: list[Span] = []
        for _, own in groupby(zip(passage.sentence, passage.voices, strict=True)):
            count = len(list(own))
            found += [(offsets[len(found)][0], offsets[len(found) + count - 1][1])] * count
        return found

    def _is_foreign(self, word: int) -> bool:
        start, end = self._stretches[word]
        at = self.document.offsets[word][0]
        return is_foreign(self.document.text[max(start, at - 200) : min(end, at + 200)])
