"""Score a model on kinds of short text that corpora lack. The items and their labels are model-written.

python scripts/short_texts.py MODEL

`{...}` marks mentions that must be one entity, and `<...>` ones that must not be in it.
"""

import re
import sys

import coref_qa

MARK = re.compile(r"\{.*?\}|<.*?>")
KINDS = {
    "speaker labels": [
        "{MARA}: {I} rowed out.\n<JON>: <I> stayed in.\n{MARA}: {I} caught two.\n<JON>: <I> am glad.",
        "<HOST>: <I> wonder.\n{PRIYA}: {I} can try.\n<HOST>: <I> mean the fire.\n{PRIYA}: {I} saw it.",
        "<Lena>: <I> paid last time.\n{Omar}: {I} know.\n<Lena>: So <I> won't now.\n{Omar}: Fine, {I} will.",
        "{CLERK}: {I} need a name.\n<DORN>: <I> gave one.\n{CLERK}: {I} lost it.",
    ],
    "lone possessives": [
        "{Nadia} insisted that the seat was {hers}.",
        "{Bram} swore that the idea was {his}.",
        "{The tenants} claim that the garden is {theirs}.",
        "<Paul> found a ticket, and {Ruth} said that it was {hers}.",
    ],
    "subject and object": [
        "<Jordan Pike> trusts {Greta}. {She} trusts Anton. {She} ignores <Jordan>.",
        "<Sasha Lund> phoned {Helen}. {She} likes Marco. {She} dislikes <Sasha>.",
        "<Kim Varga> follows {Peter}. {He} follows Ada. {He} fears <Kim>.",
    ],
    "placeholders": [
        "{[PERSON_2]} told us that {she} had moved.",
        "{[NAME]} lost {his} badge on Monday.",
        "{[CUSTOMER]} rang twice. {She} wants a refund.",
        "{[PERSON_1]} met <[PERSON_2]>. Later {[PERSON_1]} left.",
    ],
    "titles and surnames": [
        "{Finance Minister Carla Dunn} resigned. {Dunn} gave no reason.",
        "{Chief Executive Owen Pratt} apologised. {Pratt} stays in office.",
        "{Detective Inspector Mina Holt} arrived. {Holt} found nothing.",
        "{Mayor Ivo Renn} met <Senator Joan Tull>. {Renn} left early.",
    ],
    "defined terms": [
        '{Corvin Inc.} (the "Lessor") owns the barn. {The Lessor} insures it.',
        '{Ada Quill} ("Consultant") agrees to advise. {The Consultant} sends invoices monthly.',
        '{Marlow Bank plc} (the "Lender") lends to <Tess Oake>. {The Lender} may charge fees.',
    ],
    "they for an organisation": [
        "We sent <the drawings> in June. {Corvin} has not answered. {They} often take weeks.",
        "{The council} met on Friday. {They} rejected the plan.",
        "<Our parcels> are late. {Marlow Freight} says that {they} lost a van.",
    ],
    "they for one person": [
        "{Sam} started last week. {They} run the help desk.",
        "{Noor Halden} is a poet. {Their} first book won a prize.",
        "<The editors> hired {Ash} in May. {They} bring ten years of experience.",
        "{A caller} left a message, but {they} gave no number.",
    ],
}


def right(resolver: coref_qa.Resolver, item: str) -> bool:
    """A mention counts if it holds the marked words, and none that are marked for another."""
    marked = [
        (at[0][0], at.start() - 2 * n, at.end() - 2 * n - 2) for n, at in enumerate(MARK.finditer(item))
    ]
    clusters = resolver(re.sub("[{}<>]", "", item)).clusters

    def entities(start: int, end: int) -> set[int]:
        others = [a for _, a, _ in marked if a != start]
        return {
            number
            for number, cluster in enumerate(clusters)
            for m in cluster
            if m.start_char <= start
            and end <= m.end_char
            and not any(m.start_char <= a < m.end_char for a in others)
        }

    together = set.intersection(*(entities(start, end) for kind, start, end in marked if kind == "{"))
    return bool(together.difference(*(entities(start, end) for kind, start, end in marked if kind == "<")))


if len(sys.argv) < 2:
    sys.exit(__doc__)
model = coref_qa.load(sys.argv[1])
print("| kind | right |", "|---|---|", sep="\n")
for name, items in KINDS.items():
    print(f"| {name} | {sum(right(model, item) for item in items)} of {len(items)} |")
