"""Words that carry a gender, each as masculine/feminine. No list here comes from a benchmark."""

from coref_qa.languages.english.lexicon import LEADING_ABBREVIATIONS, words


def _pairs(listing: str) -> dict[str, str]:
    return dict(pair.split("/", 1) for pair in listing.split())


def both_ways(pairs: dict[str, str]) -> dict[str, str]:
    return pairs | {feminine: masculine for masculine, feminine in pairs.items()}


_REGULAR = _pairs(
    "boy/girl father/mother dad/mom papa/mamma son/daughter brother/sister uncle/aunt nephew/niece "
    "grandfather/grandmother grandpa/grandma grandson/granddaughter stepfather/stepmother "
    "stepson/stepdaughter godfather/godmother boyfriend/girlfriend schoolboy/schoolgirl lad/lassie "
    "widower/widow bridegroom/bride fiancé/fiancée king/queen monk/nun male/female"
)
NOUNS = (
    _REGULAR
    | {f"{masculine}s": f"{feminine}s" for masculine, feminine in _REGULAR.items()}
    | {
        stem + masculine: stem + feminine
        for stem in ["", *words("business chair congress country english french noble police spokes sports")]
        for masculine, feminine in (("man", "woman"), ("men", "women"))
    }
    | _pairs(
        "husband/wife husbands/wives gentleman/lady gentlemen/ladies daddy/mommy prince/princess "
        "princes/princesses emperor/empress duke/duchess baron/baroness hero/heroine heroes/heroines "
        "landlord/landlady headmaster/headmistress lordship/ladyship boyhood/girlhood sir/madam "
        "monsieur/madame signor/signora mr/ms"
    )
)
# Their counterparts are taken, or are as often said of anyone.
TO_MASCULINE = {
    "mrs": "mr",
    "ma'am": "sir",
    "mum": "dad",
    "mama": "papa",
    "granny": "grandpa",
    "actress": "actor",
    "waitress": "waiter",
    "hostess": "host",
    "mistress": "master",
    "countess": "count",
}
# These are gendered, or have this counterpart, only before a name.
TITLES = _pairs("lord/lady sir/dame master/miss count/countess")
NEUTRAL_TITLES = {title.lower().rstrip(".") for title in LEADING_ABBREVIATIONS} | words(
    "doctor professor captain colonel major general admiral sergeant lieutenant president senator governor "
    "mayor judge justice minister prime secretary chancellor bishop pope reverend inspector officer "
    "parson cousin squire old young little poor dear"
)

# Names that are also common words or well-known places are left out: only their clusters can tell.
FIRST_NAMES = _pairs(
    "aaron/abigail adam/ada adrian/adriana ahmed/aisha alan/alice albert/alberta alexander/alexandra "
    "alfred/agnes ali/amina amir/amira andrew/andrea anthony/antonia antonio/ana archie/annie arjun/anjali "
    "arnold/audrey arthur/amelia barry/barbara ben/beth benjamin/beatrice bernard/bertha bob/betty "
    "bobby/becky brandon/brenda brian/bridget bruce/bonnie carl/carla carlos/carmen charles/caroline "
    "charlie/carrie christopher/christine colin/claire craig/cynthia dan/donna daniel/danielle dave/debbie "
    "david/diana dennis/denise diego/dolores dmitri/daria donald/dorothy douglas/doris edgar/edith "
    "edmund/edna edward/eleanor edwin/eliza eric/erica ernest/esther ethan/emma eugene/eugenia evan/eva "
    "felix/fiona francis/frances fred/fanny frederick/frederica gabriel/gabriela gary/gloria george/georgina "
    "gerald/geraldine gilbert/gertrude giovanni/giulia gregory/greta hans/heidi harold/helen harry/harriet "
    "hassan/hana henry/henrietta herbert/hilda hiroshi/haruka horace/hester howard/hannah hugh/helena "
    "ian/irene ibrahim/imani isaac/isabel ivan/irina jack/jill jacob/jacqueline jake/jenny james/jane "
    "jason/jessica jeff/janet jeffrey/jennifer jeremy/judith jerry/judy jim/joan jimmy/josie joe/joyce "
    "john/mary johnny/molly jonathan/joanna jorge/josefa jose/lucia joseph/josephine joshua/julie "
    "juan/juana julian/julia justin/justine keith/karen kenji/keiko kenneth/katherine kevin/kate "
    "kwame/abena kyle/kimberly larry/laura lawrence/lauren leo/leah leonard/leonora liam/lisa louis/louise "
    "lucas/lucy luis/luisa luke/lydia marco/maria marcus/marcia martin/martha matt/maggie matthew/margaret "
    "michael/michelle miguel/marta mike/megan mohammed/fatima nathan/natalie ned/nelly neil/nancy "
    "nicholas/nicole nick/nina noah/nora oliver/olivia omar/layla oscar/olga owen/ophelia pablo/pilar "
    "patrick/patricia paul/paula pedro/paola peter/pamela philip/phoebe pierre/marie rahul/priya "
    "ralph/rachel raymond/ramona richard/rebecca robert/roberta roger/rosa ronald/rita roy/ruth ryan/rosie "
    "samuel/samantha scott/sandra sean/sharon sergei/svetlana simon/simone stanley/stella stephen/stephanie "
    "steve/sally steven/susan stuart/sarah theodore/theresa thomas/elizabeth tim/tina timothy/tiffany "
    "tom/anne tommy/polly tony/tanya victor/vera vincent/veronica vladimir/valentina walter/wendy "
    "wayne/wanda william/emily willie/ellen xavier/catherine yusuf/yasmin zachary/zoe"
)

# Beside one of these, a first name is part of a place's name.
BEFORE_PLACES = words("st saint san santa lake mount mt fort port cape hurricane")
AFTER_PLACES = words(
    "street road avenue square park hall house college university school hospital station island islands "
    "river bay county city museum library center centre foundation prize award"
)
