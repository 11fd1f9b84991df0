"""E-mail as ``.eml`` files hold it: the decoded body, with its sender as the speaker (read only)."""

import email
import email.policy
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from email.utils import parseaddr
from typing import cast

from coref_qa.core.document import Document
from coref_qa.formats.source import Source
from coref_qa.formats.text import document_of

# Someone else wrote what follows one of these, and a line that starts with ">".
_EARLIER = re.compile(r"(?im)^\W*(?:original|forwarded|begin forwarded) message\b|^\W*from:\s|<blockquote\b")
_QUOTED = re.compile(r"(?m)^[ \t]*>.*")


def read(source: Source, annotation: bool) -> Iterator[Document]:
    # Each part declares its own encoding, so the message is parsed as the bytes that it was sent in.
    saved = source.stream.encoding
    sent = source.text().encode("utf-8" if saved.startswith("utf") else saved)
    message = email.message_from_bytes(sent.lstrip(), policy=email.policy.default)
    if (body := message.get_body(("plain", "html"))) is None:
        raise source.error("this e-mail has no body of text or HTML")
    try:
        content = cast(bytes, body.get_payload(decode=True))
        text = content.decode(body.get_content_charset() or ("utf-8" if saved.startswith("utf") else saved))
    except (LookupError, UnicodeError) as error:
        raise source.error(f"the body is not in the encoding that it declares ({error})") from None
    if attached := sum(1 for _ in message.iter_attachments()):
        source.warn(f"attachments are not read: {attached}")
    document = document_of(text, source, "html" if body.get_content_subtype() == "html" else None)
    name, address = parseaddr(str(message.get("from", "")))
    end = earlier.start() if (earlier := _EARLIER.search(text)) else len(text)
    edges = [edge for quoted in _QUOTED.finditer(text) for edge in quoted.span()]
    own = (start < end and bisect_right(edges, start) % 2 == 0 for start, _ in document.offsets)
    speakers = [(name or address or None) if theirs else None for theirs in own]
    yield replace(document, speakers=speakers if any(speakers) else [])
