"""Closed classes of English words, which stand in for a tagger. Lower case unless case matters."""


def words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


ARTICLES = words("a an the")
DETERMINERS = ARTICLES | words(
    "this that these those some any no each every either neither another both all such several many "
    "much most few my your his her its our their"
)
PREPOSITIONS = words(
    "about above across after against along alongside amid among amongst around as at before behind below "
    "beneath beside besides between beyond by despite down during except for from in inside into like "
    "near of off on onto out outside over per since than through throughout till to toward towards under "
    "unlike until unto up upon via with within without"
)
CONJUNCTIONS = words(
    "and or but nor so yet because although though if unless whether while whilst whereas when whenever "
    "where wherever that lest"
)
QUESTION_WORDS = words("who whom whose which what when where why how")
AUXILIARIES = words(
    "am is are was were be been being has have had do does did will would shall should can could may "
    "might must"
)

# A line that ends in one of these was wrapped.
UNFINISHED = ARTICLES | PREPOSITIONS | CONJUNCTIONS | words("my your its our their is are was were has had")

# With a capital, these all but prove that a sentence starts. "I", "May" and "Will" prove nothing.
OPENERS = (DETERMINERS | PREPOSITIONS | CONJUNCTIONS | QUESTION_WORDS) | words(
    "he she it we you they there here then now however later meanwhile today yesterday also still thus "
    "is are was were did does yes"
)

SPEECH_VERBS = words(
    "said says asked asks cried cries replied replies answered shouted whispered exclaimed called muttered "
    "murmured demanded inquired enquired yelled screamed added repeated snapped thought wondered continued"
)

# Abbreviations that lead into the next word, so they never end a sentence.
LEADING_ABBREVIATIONS = words(
    "Mr. Mrs. Ms. Mx. Dr. Prof. Rev. Hon. Messrs. Mme. Mlle. Fr. Gen. Gov. Sen. Rep. Pres. Adm. Capt. Col. "
    "Lt. Lieut. Maj. Sgt. Cpl. Cmdr. Det. Insp. Supt. Mt. Ft. e.g. E.g. i.e. vs. v. cf. viz."
)
ABBREVIATIONS = LEADING_ABBREVIATIONS | words(
    "St. Jr. Sr. Esq. Inc. Ltd. Corp. Ave. Blvd. Rd. Dept. Univ. etc. al. approx. ca. pp. vol. Vol. eds. "
    "Ph.D. M.Sc. B.Sc."
)
# Ordinary words too, so they are abbreviations only before a number.
NUMBER_LABELS = words("no nos fig figs eq ch chap sec art op tab ref")

# GUM splits a word at its hyphens, except after these.
BOUND_PREFIXES = words(
    "anti co counter cross de e ex inter intra macro micro mid mini multi neo non pan post pre pro pseudo "
    "re semi sub super trans ultra un vice"
)
