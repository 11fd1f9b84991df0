"""The English words that the package's neutral rules consult."""

from coref_qa.languages.english import lexicon, mentions
from coref_qa.languages.word_lists import Tokenization, WordLists, words

# GUM splits a word at its hyphens, except after these.
_BOUND_PREFIXES = words(
    "anti co counter cross de e ex inter intra macro micro mid mini multi neo non pan post pre pro pseudo "
    "re semi sub super trans ultra un vice"
)
_UNBOUND = "".join(rf"(?<!\b(?i:{prefix}))" for prefix in sorted(_BOUND_PREFIXES))
_CLITIC = r"(?i:n't|'(?:s|ll|re|ve|d|m))"

# Towards the words of GUM and LitBank.
TOKENIZATION = Tokenization(
    suffixes=(r"(?<=\bI)\.", r"(?<=\w\w)\.", rf"(?<=\w){_CLITIC}"),
    infixes=(rf"(?<=[^\W\d_]){_CLITIC}\b",),
    hyphens=rf"(?<=\w)(?=-){_UNBOUND}-(?=\w)",
    whole=words("id wed cant wont lets"),  # spaCy reads these as contractions that lost their apostrophe
    parts=(
        *((spelt,) for own in sorted(lexicon.ABBREVIATIONS) for spelt in (own, own.upper())),
        ("wan", "na"),
        ("Wan", "na"),
    ),
)

WORDS = WordLists(
    pronouns=mentions.PRONOUNS,
    participants=words("i me my we our you your"),
    function_words=mentions.FUNCTION_WORDS,
    prepositions=lexicon.PREPOSITIONS,
    speech_verbs=lexicon.SPEECH_VERBS,
    openers=lexicon.OPENERS,
    unfinished=lexicon.UNFINISHED,
    leading_abbreviations=lexicon.LEADING_ABBREVIATIONS,
    number_labels=words("no nos fig figs eq ch chap sec art op tab ref"),
    headings=words(
        "note warning caution important urgent attention notice reminder tip hint update edit correction "
        "example summary abstract overview background context introduction method result conclusion "
        "discussion pros cons problem solution issue decision action item agenda minutes topic goal status "
        "outcome recap takeaway comment remark observation disclaimer footnote reference source title "
        "chapter part book section act scene step day week figure table prologue epilogue appendix "
        "name role address description input output from to cc bcc subject re fwd date time location "
        "duration deadline sent attendee present absent transcript caption error info memo aside "
        "ps p.s nb n.b fyi btw todo tldr"
    ),
    wh_words=words("who whom whose which what whoever whatever"),
    relativizers=words("that"),
    expletives=words("it"),
    weather_verbs=words(
        "rain rains rained raining snow snows snowed snowing hails hailed hailing drizzled drizzling"
    ),
    raising_verbs=words("seem seems seemed appear appears appeared turns turned happens happened follows"),
)
