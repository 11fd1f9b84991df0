"""First names with their short forms, men's and women's."""

NICKNAMES = {
    True: "Albert:Bert Alexander:Alex:Sandy Alfred:Alfie:Fred Andrew:Andy:Drew Anthony:Tony Benjamin:Ben "
    "Charles:Charlie:Chuck Christopher:Chris:Kit Daniel:Dan:Danny David:Dave Donald:Don Douglas:Doug "
    "Edward:Ed:Ted:Ned Francis:Frank Frederick:Fred:Freddie Gregory:Greg Henry:Harry:Hank Jacob:Jake "
    "James:Jim:Jimmy Jeffrey:Jeff John:Jack:Johnny Jonathan:Jon Joseph:Joe:Joey Joshua:Josh Kenneth:Ken "
    "Lawrence:Larry Leonard:Len:Leo Matthew:Matt Michael:Mike:Mick Nathaniel:Nate Nicholas:Nick "
    "Patrick:Pat:Paddy Peter:Pete Philip:Phil Raymond:Ray Richard:Rick:Dick:Richie Robert:Rob:Bob:Bobby "
    "Ronald:Ron Samuel:Sam Stephen:Steve Theodore:Theo:Teddy Thomas:Tom:Tommy Timothy:Tim Vincent:Vince "
    "Walter:Walt William:Bill:Will:Billy Zachary:Zach",
    False: "Abigail:Abby Alexandra:Alex:Sasha Amanda:Mandy Barbara:Barb Beatrice:Bea Caroline:Carrie "
    "Catherine:Cathy:Kate Charlotte:Lottie Christine:Chris:Tina Cynthia:Cindy Deborah:Debbie:Deb "
    "Dorothy:Dot:Dottie Eleanor:Ellie:Nell Elizabeth:Liz:Beth:Betty:Lizzie Florence:Flo Frances:Fran "
    "Gabriela:Gabby Harriet:Hattie Isabella:Bella:Izzy Jacqueline:Jackie Jennifer:Jen:Jenny Jessica:Jess "
    "Josephine:Jo:Josie Judith:Judy Katherine:Kate:Katie:Kitty Kimberly:Kim Madeleine:Maddie "
    "Margaret:Maggie:Meg:Peggy Matilda:Tilly Pamela:Pam Patricia:Pat:Trish Penelope:Penny Rebecca:Becky "
    "Rosemary:Rosie Samantha:Sam Stephanie:Steph Susan:Sue:Susie Theresa:Tess Victoria:Vicky:Tori "
    "Virginia:Ginny",
}
FULL_NAMES = {
    short: name
    for entries in NICKNAMES.values()
    for name, *shorts in (entry.lower().split(":") for entry in entries.split())
    for short in shorts
}
