"""Closed classes of English words, which stand in for a tagger. Lower case unless case matters."""

from coref_qa.languages.word_lists import words as words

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
    "said say says asked ask asks cried cries replied replies answered shouted whispered exclaimed called "
    "muttered murmured demanded inquired enquired yelled screamed added repeated snapped thought wondered "
    "began continued"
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

NUMBERS = words("two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty")
ADVERBS = words(
    "not n't never ever always often sometimes just also already still even only now then there here again "
    "too soon once twice today tonight tomorrow yesterday away aside ahead apart together alone anyway "
    "instead almost quite rather perhaps well enough forward upstairs downstairs abroad afterwards later"
)
IRREGULAR_PLURALS = words("people men women children police folk cattle feet teeth mice geese media")
# Nouns whose plural often opens a sentence, where its capital would make it look like a name.
PLURAL_OPENERS = words(
    "union bank school user parent price rate cost sale share market firm fund tax job wage law rule court "
    "judge lawyer critic expert analyst aide rebel troop guard nurse pilot pupil kid boy girl friend guest "
    "fan player team club group member owner buyer voter adult animal bird dog cat cell gene plant tree "
    "book word car ship boat store shop town city state country company family party study result report "
    "record test model method tool system thing time event idea plan change problem question employee "
    "refugee academic hospital council airline charity agency university colleague neighbour neighbor"
)
CALENDAR = words(
    "january february march april may june july august september october november december monday tuesday "
    "wednesday thursday friday saturday sunday christmas easter"
)
# Irregular verbs: forms that are only a past tense, only a participle, both, and also the plain form.
PASTS = words(
    "ate became began blew broke came chose drank drew drove fell flew forgot froze gave grew hid knew ran "
    "rang rode rose sang sank saw shook spoke stole swam threw took tore went woke wore wrote"
)
PARTICIPLES = words(
    "been begun blown born broken chosen done drawn driven drunk eaten fallen flown forgotten frozen given "
    "gone gotten grown hidden known ridden risen seen shaken shown spoken stolen sung sunk sworn taken "
    "thrown torn woken worn written"
)
PASTS_AND_PARTICIPLES = words(
    "bought brought built caught dealt dug fed felt fled fought found got had heard held hung kept laid led "
    "left lent lost made meant met paid said sat sent shot slept sold sought spent stood struck taught "
    "thought told understood wept won"
)
UNCHANGING_VERBS = words("become burst come cost cut hit hurt let put quit read run set shut split spread")


def is_participle(word: str) -> bool:
    regular = len(word) > 3 and word.endswith("ed") and not word.endswith("eed")
    if regular:
        return word not in ("shed", "sled", "hundred", "hatred", "beloved")
    return word in PARTICIPLES or word in PASTS_AND_PARTICIPLES or word in ("agreed", "freed")


def is_past(word: str) -> bool:
    """Whether a word looks like a past tense or a past participle."""
    return word in PASTS or is_participle(word)


def is_adverb(word: str) -> bool:
    nouns = ("family", "reply", "ally", "belly", "supply", "assembly", "folly", "lily", "july", "italy")
    return word in ADVERBS or (len(word) > 3 and word.endswith("ly") and word not in nouns)
