# The share of excerpts that get each change. Most change only an excerpt that gives them the chance.
short: 0.2 # cut into texts of one to four sentences, each read alone
speech_tags: 0.3 # turns become quotations, with "said NAME" before or after
speaker_labels: 0.3 # speakers written as `NAME :` before each turn
namesakes: 0.25 # two people share a name, or a company is named after a person
variants: 0.2 # a full name is later "Mr. Surname", a nickname or initials
descriptions: 0.12 # an entity is described before it is named
roles: 0.12 # people's names become roles, drawn without regard to gender
placeholders: 0.05 # or become [PERSON_1] and the like
defined_terms: 0.04 # a name becomes `NAME (the "Buyer")`, and later "the Buyer"
singular_they: 0.1 # one person's pronouns become "they"
collective_they: 0.3 # an organisation's pronouns become "they"
lone_possessives: 0.1 # "her coat" becomes "hers"
