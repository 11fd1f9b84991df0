"""Indonesian writes its commonest third-person pronoun, "-nya", onto the word before it."""

from coref_qa.languages.base import Language
from coref_qa.languages.word_lists import Tokenization


class Indonesian(Language):
    # Three letters before it keep "hanya" and "punya" whole, and the rest "bertanya" and "ditanya".
    tokenization = Tokenization(suffixes=(r"(?<=\w{3})(?<!berta)(?<!dita)nya",), clitics=("nya",))
