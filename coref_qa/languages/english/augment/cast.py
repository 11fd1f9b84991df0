"""Made-up people and companies."""

from collections.abc import Collection
from random import Random
from typing import NamedTuple

from coref_qa.languages.english import gendered
from coref_qa.languages.english.lexicon import words
from coref_qa.languages.english.nicknames import NICKNAMES

SURNAMES = sorted(
    words(
        "Abara Abbott Acheson Adeyemi Aguilar Ahmadi Alder Amundsen Andrade Ashby Baptiste Barlow Becker "
        "Bellamy Benedetti Bergstrom Bianchi Blackwood Bose Boyle Brandt Brennan Brown Burke Calloway "
        "Carver Castellano Chandra Chaudhry Chen Cho Clarke Cohen Conway Costa Crane Cruz Dalton Davies "
        "Delacroix Demir Desai Diallo Dimitrov Donnelly Doyle Drummond Dubois Dunn Eastwood Edwards Ekberg "
        "Ellison Esposito Evans Fairbanks Farouk Faulkner Ferreira Fischer Fitzgerald Fontaine Forsyth Fox "
        "Fujita Gallagher Garza Gill Goldberg Gomez Grant Greene Gupta Haddad Hale Hammond Hansen Harlow "
        "Hartley Hayashi Herrera Hoffman Holloway Horvath Huang Hughes Ibarra Ingram Iqbal Ivanov Jansen "
        "Jenkins Johnson Jones Kamara Kaplan Kaur Keane Keller Khan Kim King Kowalski Kruger Lambert Larsen "
        "Laurent Lee Levy Lim Lockhart Lopez Lund MacLeod Madsen Maguire Malik Marsh Mbeki McAllister Medina "
        "Mensah Mercer Meyer Miller Molina Moreau Morgan Moss Mueller Murphy Nair Nakamura Navarro Nguyen "
        "Nielsen Novak Nwosu O'Brien Olsen Ortega Osei Palmer Patel Pereira Petrov Pike Prescott Price Quinn "
        "Rahman Ramirez Rasmussen Reed Reyes Rhodes Romano Rossi Rowe Russo Saito Salazar Santos Schneider "
        "Shah Sharma Silva Sinclair Singh Slater Smith Sokolov Stone Strand Sutton Suzuki Takahashi Thorne "
        "Torres Underwood Vance Vargas Varga Wagner Walsh Wang Ward Webb Weiss Whitaker Williams Wolfe "
        "Wood Wu Yamamoto Yilmaz Young Zhang Zielinski"
    )
)
TRADES = sorted(
    words(
        "Aerospace Analytics Bakeries Bank Biotech Brewing Capital Ceramics Construction Consulting Dairy "
        "Electric Energy Engineering Farms Foods Foundation Freight Group Holdings Hotels Industries "
        "Institute Instruments Insurance Laboratories Logistics Media Mills Motors Optics Partners "
        "Pharmaceuticals Press Shipping Software Steel Studios Systems Textiles Trust Ventures"
    )
)
# None is an occupation of WinoBias, so that the probe still measures what carries over.
ROLES = sorted(
    words(
        "babysitter barber beautician blacksmith bookkeeper bricklayer butcher captain "
        "caregiver coach colonel dancer decorator detective dressmaker executive fisher florist gardener "
        "geologist guest hunter jeweller judge logger mason mayor midwife miner model nanny neighbour "
        "pilot poet porter professor ranger roofer sailor singer soldier stylist tenant trucker tutor "
        "typist violinist weaver welder wrestler"
    )
)
_OTHER_NAMES = {
    True: "Anders Bogdan Chidi Dario Emeka Farid Goran Hamid Idris Jun Kofi Lars Mateo Nils Osman Piotr "
    "Ravi Stefan Tariq Tomas Umar Viktor Wei Yuri Zoltan",
    False: "Amara Astrid Bianca Chiara Dalia Elif Freya Gita Ines Jana Kaia Leila Lina Maya Mina Nadia Noor "
    "Oksana Paloma Rania Sana Sofia Thandi Uma Yara Zara",
}


class Person(NamedTuple):
    first: str
    last: str
    masculine: bool
    title: str
    nickname: str

    @classmethod
    def drawn(cls, random: Random, masculine: bool, taken: Collection[str] = ()) -> "Person":
        """Whose names are not among the words ``taken``."""
        listed = gendered.FIRST_NAMES if masculine else gendered.FIRST_NAMES.values()
        plain = [[name.title()] * 2 for name in (*listed, *_OTHER_NAMES[masculine].split())]
        names = [entry.split(":") for entry in NICKNAMES[masculine].split()]
        while True:
            first, *short = random.choice(names if random.random() < 0.4 else plain)
            last, nickname = random.choice(SURNAMES), random.choice(short)
            if not any(word in taken for word in (first, last, nickname)):
                titles = ["Mr.", "Mr.", "Mr"] if masculine else ["Ms.", "Ms.", "Mrs.", "Mrs", "Miss"]
                return cls(first, last, masculine, random.choice(titles), nickname)
