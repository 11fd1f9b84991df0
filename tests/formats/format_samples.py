"""One small story in every format, and helpers to read and write strings."""

import io
import json
import warnings

from coref_qa import CorefWarning
from coref_qa.formats import dump

TEXT = "Zoë Venn fixed her kiln.\nShe sold it."
SENTENCES = [["Zoë", "Venn", "fixed", "her", "kiln", "."], ["She", "sold", "it", "."]]
SPANS = [[(0, 2), (3, 4), (6, 7)], [(3, 5), (8, 9)]]
CHARACTERS = [[(0, 8), (15, 18), (25, 28)], [(15, 23), (34, 36)]]
MENTIONS = [["Zoë Venn", "her", "She"], ["her kiln", "it"]]

CONLL = """\
#begin document (kiln); part 000
kiln	0	0	Zoë	NNP	(TOP(S(NP*	-	-	-	Ilse	(PERSON*	(ARG0*	(7
kiln	0	1	Venn	NNP	*)	-	-	-	Ilse	*)	*)	7)
kiln	0	2	fixed	VBD	(VP*	fix	01	-	Ilse	*	(V*)	-
kiln	0	3	her	PRP$	(NP*	-	-	-	Ilse	*	(ARG1*	(2|(7)
kiln	0	4	kiln	NN	*))	-	-	-	Ilse	*	*)	2)
kiln	0	5	.	.	*))	-	-	-	Ilse	*	*	-

kiln	0	0	She	PRP	(TOP(S(NP*)	-	-	-	Tibor	*	(7)
kiln	0	1	sold	VBD	(VP*	-	-	-	Tibor	*	-
kiln	0	2	it	PRP	(NP*))	-	-	-	Tibor	*	(2)
kiln	0	3	.	.	*))	-	-	-	Tibor	*	-

#end document
"""

CONLLU = """\
# newdoc id = kiln
# global.Entity = eid-etype-head-other
# sent_id = 1
# speaker = Ilse
# text = Zoë Venn fixed her kiln.
1	Zoë	Zoë	PROPN	_	_	3	nsubj	_	Entity=(e7-person-1
2	Venn	Venn	PROPN	_	_	1	flat	_	Entity=e7)
3	fixed	fix	VERB	_	_	0	root	_	_
4	her	she	PRON	_	_	5	nmod	_	Bridge=e7<e2|Entity=(e2-object-2(e7-person-1)|Gloss=a=b
5	kiln	kiln	NOUN	_	_	3	obj	_	Entity=e2)|SpaceAfter=No
6	.	.	PUNCT	_	_	3	punct	_	_

# sent_id = 2
# speaker = Tibor
# text = She sold it.
1	She	she	PRON	_	_	2	nsubj	_	Entity=(e7-person-1)
2	sold	sell	VERB	_	_	0	root	_	_
2.1	sold	sell	VERB	_	_	_	_	2:conj	CopyOf=2
3-4	it.	_	_	_	_	_	_	_	_
3	it	it	PRON	_	_	2	obj	_	Entity=(e2-object-1)
4	.	.	PUNCT	_	_	2	punct	_	_

"""

ANN = """\
T1	Person 0 8	Zoë Venn
T2	Person 15 18	her
T3	Thing 15 23	her kiln
T4	Person 25 28	She
T5	Thing 34 36	it
R1	Coreference Arg1:T5 Arg2:T3
*	Coreference T1 T2 T4
#1	AnnotatorNotes T1	the potter
"""

_TOKENS = [(number, word) for number, sentence in enumerate(SENTENCES) for word in sentence]
ECB = (
    '<Document doc_name="kiln.xml" doc_id="DOC1">\n'
    + "".join(f'<token t_id="{i}" sentence="{s}">{word}</token>\n' for i, (s, word) in enumerate(_TOKENS, 1))
    + """\
<Markables>
<HUMAN_PART_PER m_id="1"><token_anchor t_id="1"/><token_anchor t_id="2"/></HUMAN_PART_PER>
<HUMAN_PART_PER m_id="2"><token_anchor t_id="4"/></HUMAN_PART_PER>
<HUMAN_PART_GENERIC m_id="3"><token_anchor t_id="7"/></HUMAN_PART_GENERIC>
<NON_HUMAN_PART m_id="4"><token_anchor t_id="4"/><token_anchor t_id="5"/></NON_HUMAN_PART>
<NON_HUMAN_PART m_id="5"><token_anchor t_id="9"/></NON_HUMAN_PART>
<HUMAN_PART_PER m_id="8" TAG_DESCRIPTOR="potter" instance_id="HUM1"/>
<NON_HUMAN_PART m_id="9" TAG_DESCRIPTOR="kiln"/>
</Markables>
<Relations>
<CROSS_DOC_COREF note="HUM1"><source m_id="1"/><source m_id="2"/><source m_id="3"/><target m_id="8"/>
</CROSS_DOC_COREF>
<INTRA_DOC_COREF><source m_id="4"/><source m_id="5"/><target m_id="9"/></INTRA_DOC_COREF>
</Relations>
</Document>
"""
)


def line(**fields):
    return json.dumps(fields, ensure_ascii=False) + "\n"


SAMPLES = {
    "conll": CONLL,
    "conllu": CONLLU,
    "ecb": ECB,
    "e2e": line(doc_key="kiln", sentences=SENTENCES, clusters=[[[s, e - 1] for s, e in c] for c in SPANS]),
    "fastcoref": line(id="kiln", text=TEXT, clusters=CHARACTERS),
    "jsonl": line(
        id="kiln", text=TEXT, clusters=[[{"start_char": s, "end_char": e} for s, e in c] for c in CHARACTERS]
    ),
}


def mentions(document):
    return [[mention.text for mention in cluster] for cluster in document.clusters]


def dumped(documents, format):
    """The text that a format writes, whatever it declares lost."""
    stream = io.StringIO(newline="")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CorefWarning)
        dump(documents, stream, format)
    return stream.getvalue()
