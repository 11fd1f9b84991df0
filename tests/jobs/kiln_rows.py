"""What the toy model makes of the one text that it knows."""

import toy

TEXT = toy.KILN.text.replace("\n", " ")
RESOLVED = (
    "Orla Venn fixed the kiln for Orla Venn's brother . "
    "Orla Venn's brother sold the kiln in Brindle , and Orla Venn thanked Orla Venn's brother ."
)
CLUSTERS = [
    [{"text": m.text, "start_char": m.start_char, "end_char": m.end_char} for m in cluster]
    for cluster in toy.KILN.clusters
]
