"""ECB+ XML (Cybulska and Vossen 2014), read only: one news text a file, named by its ``doc_name``.

Every markable with words is a mention, events and entities alike, and the sources of a coreference
relation are a cluster. A discontinuous mention runs from its first word to its last.

``meta["ecb"]`` holds what cross-document work needs:

- ``sentences``: the XML's number for each sentence, which is what the corpus's CSV cites.
- ``instances``: for each cluster, the id that it shares with clusters of other documents, or None.
- ``tags``: for each cluster, each mention's tag. Events start with ``ACTION`` or ``NEG_ACTION``.
- ``discontinuous``: for each mention with gaps, the positions of its own words.

``instances`` and ``tags`` follow the clusters as read, so take them before changing those.
Only ``sentences`` is there when annotation is not read.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from coref_qa.core.document import Document, Span
from coref_qa.formats.mentions import Tagged, with_mentions
from coref_qa.formats.source import Source

Lines = dict[Element, int]


def read(source: Source, annotation: bool) -> Iterator[Document]:
    root, lines = _parse(source)
    tokens = root.findall("token")
    if root.tag != "Document" or not tokens:
        raise source.error("not ECB+ XML: expected a <Document> of <token> elements", lines[root])
    for token in tokens:
        if not token.get("t_id") or not token.get("sentence", "").isdecimal():
            raise source.error("a <token> needs a t_id and a sentence number", lines[token])
    blank = [token for token in tokens if not (token.text or "").strip()]
    if blank:
        source.warn(f"empty tokens are read as '_': {len(blank)}", lines[blank[0]])
    sentences = [
        (number, [(token.text or "").strip() or "_" for token in group])
        for number, group in groupby(tokens, lambda token: int(token.attrib["sentence"]))
    ]
    document = replace(
        Document.from_words([words for _, words in sentences]),
        id=root.get("doc_name", "").removesuffix(".xml"),
        meta={"ecb": {"sentences": [number for number, _ in sentences]}},
    )
    yield source.named(_annotated(document, root, lines, source) if annotation else document)


def _parse(source: Source) -> tuple[Element, Lines]:
    lines: Lines = {}

    def element(tag: str, attributes: dict[str, str]) -> Element:
        made = Element(tag, attributes)
        lines[made] = skipped + expat.CurrentLineNumber
        return made

    parser = DefusedXMLParser(target=TreeBuilder(element_factory=element))
    expat = parser.parser
    whole = source.text()
    text = whole.lstrip()
    skipped = whole.count("\n", 0, len(whole) - len(text))
    try:
        parser.feed(text)
        return parser.close(), lines
    except ParseError as error:
        cause = str(error).partition(":")[0]
        raise source.error(f"not valid XML: {cause}", skipped + error.position[0]) from None
    except DefusedXmlException:
        line = skipped + expat.CurrentLineNumber
        raise source.error("the XML declares entities, which are not safe to expand", line) from None


def _annotated(document: Document, root: Element, lines: Lines, source: Source) -> Document:
    positions = {token.get("t_id"): position for position, token in enumerate(root.findall("token"))}
    markables = {markable.get("m_id"): markable for markable in root.findall("Markables/*")}
    entities = _entities(root, markables, lines, source)
    mentions = []
    details: dict[Span, tuple[str, str | None]] = {}
    gapped = []
    for markable in root.findall("Markables/*"):
        anchors = markable.findall("token_anchor")
        for anchor in anchors:
            if anchor.get("t_id") not in positions:
                raise source.error(f"there is no token with t_id {anchor.get('t_id')}", lines[anchor])
        # A markable without words describes an instance.
        if words := sorted({positions[anchor.get("t_id")] for anchor in anchors}):
            span = words[0], words[-1] + 1
            entity = entities.get(markable, markable)
            mentions.append(Tagged(entity, span, lines[markable]))
            details.setdefault(span, (markable.tag, entity if isinstance(entity, str) else None))
            if len(words) < span[1] - span[0]:
                gapped.append((words, lines[markable]))
    if gapped:
        source.warn(f"discontinuous mentions are read with their gaps filled: {len(gapped)}", gapped[0][1])
    document = with_mentions(document, mentions, source)
    document.meta["ecb"].update(
        instances=[details[cluster[0]][1] for cluster in document.spans],
        tags=[[details[span][0] for span in cluster] for cluster in document.spans],
        discontinuous=[words for words, _ in gapped],
    )
    return document


def _entities(
    root: Element, markables: dict[str | None, Element], lines: Lines, source: Source
) -> dict[Element, str | Element]:
    """Each related markable's instance id or, for a relation within the document, that relation."""
    entities: dict[Element, str | Element] = {}
    for relation in root.findall("Relations/CROSS_DOC_COREF") + root.findall("Relations/INTRA_DOC_COREF"):
        for end in relation:
            if end.get("m_id") not in markables:
                raise source.error(f"there is no markable with m_id {end.get('m_id')}", lines[end])
        ends = [markables[end.get("m_id")] for end in relation]
        instance = None
        if relation.tag == "CROSS_DOC_COREF":
            instance = next(filter(None, (end.get("instance_id") for end in ends)), relation.get("note"))
        entity = instance or relation
        for markable in ends:
            if entities.setdefault(markable, entity) != entity and len(markable):
                source.warn(
                    f"markable {markable.get('m_id')} is in two relations; the first counts", lines[relation]
                )
    return entities
