"""Words that turn up in prompts on any subject, so that sharing one says little.

They are plain English, the vocabulary of programming itself, and the names of languages.
"""

import re

_WORDS = frozenset(
    """
able above accept access across act action actual actually add address adjust afternoon afterwards
against ago agree ahead algorithm alias allow almost along already although always among another
answer anybody anyone anything anyway anywhere api app appear application apply approach arg
argument around array arrive ask assert assign assume async attach attribute automatic available
avoid await away awesome back bad barely base based bash basic because become begin behavior
behaviour behind believe belong below beside besides best better between
beyond big binary bit block blow
body bool boolean bottom break brief bring broad bug build busy button buy byte c c# c++ call
callback cannot care careful carry case catch cause center centre certain chance change character
cheap check choice choose class classic clean clear click client close closure code codebase
collect column combine come command comment common compare compile compiler complete component
compute condition config constant constructor contain content context continue convert cool copy
corner correct count crash create css current currently cursor custom cut data date day dead deal
debug decide declare decorator decrease deep default define definition delete depend describe
despite detail dict dictionary die diff difference different difficult direct directly directory
dirty disable discuss display divide document doing done double down draw drive drop duplicate
during earlier early easy eat edge edit effect eight either element eleven else elsewhere empty
enable end enjoy enough enter entire entry equal error even evening event ever every everybody
everyone everything everywhere exact example except exception execute exist exit expect explain
explicit
expression extra extract fail failure fair fairly fall false familiar famous fancy far fast feature
feel few field fifth figure file fill filter final find fine finish fire first fit fix flag flat
flatten float folder follow forget form format forward four fourth free fresh front full function
funny general generate generator generic get git give global go going golang gonna good great group
grow guess half handle handler hang happen happy hard hardly hash header heap hear heavy height
hello help helper helpful hence hey hi hide high hit hmm hold hope hour however html huge hundred
idea ideal identical ignore immutable implement import important impossible improve include
increase index info inherit initial inline input insert inside instance instead int integer
interesting interface introduce involve issue item iterate iteration iterator itself java
javascript join js json jump keep key keyword kill kind know kotlin lambda large last late later
lead learn least leave left length less let lets letter level library lie light like likely limit
line link list listen literal little live load local logic long look loop loose lose lot low lucky
main major make manage manual many map mark match matter max maybe md mean meanwhile memory mention
merge message messy method middle million mind minor minute miss mistake mode model modern module
moment month morning move much multiple multiply mutable myself name narrow natural near nearly
neat necessary need neither nest never new next nice night nil nine nobody node none normal note
nothing notice now nowhere null number object obvious odd offer often oh ok okay old one onto open
operator opinion option optional order ordinary original otherwise output overall own package page
pair paragraph parameter parse part particular pass path pattern pay people per perfect perhaps
person php pick piece place plain plan play please point pointer possible practical practice prefer
prepare present pretend pretty prevent previous print probably problem process produce program
progress project promise proper property provide pull purpose put py python quality query question
queue quick quickly quiet quit quite raise random range rare rather reach read readme ready real
realize really reason receive recent recommend recursion recursive redo reduce refactor reference
regex regular relevant remain remember remind remove rename render repeat replace repo request
require response rest result return reverse review rewrite right rough round row ruby rule run
running rust safe same save say scope screen script second section see seek seem seldom select send
sense sentence separate serious server service set setting setup seven several share shell short
show side signature similar simple simplify since single sit situation six size skip slice slight
slow small smart snippet soft somebody somehow someone something sometimes somewhere soon sorry
sort sound source space speak special specific spend split sql stack stand standard start state
statement static stay step stick still stop store story straight strange strict string strong
struct structure stuff stupid subject sudden suggest sum summarize summary support suppose sure
swap swift switch syntax system table take talk task teach team tell ten tend terminal test text
thank themselves therefore thick thin thing think third thirty though thought thousand thread three
throughout throw thus tidy time tiny today together tomorrow tool top topic total touch toward
towards track trait treat tree tricky trouble true trust try ts tuple turn tweak twelve twenty
twice two type typescript typical typo ugly undefined under understand undo unique unit unless
unused update upon use used useful useless user using usual util utility valid value variable
various vector version via view void wait wake walk want warning watch way weak week weird well
whatever whenever wherever whether whichever whoever whole wide width window wish within without
wonder word work world worry worse worst wow wrap wrapper write wrong yaml year yes yesterday yet
young yourself zero
""".split()
)
#: These have many senses, or describe any screen, so one of them is not enough to go by.
_AMBIGUOUS = frozenset(
    """
abstract account active activity align alignment animate animation annotation apart area arrow
article aspect associate association attempt author background badge balance banner bar baseline
bind blank blue board bold book border bounce bound boundary box branch brand breakpoint bright
broken bump bundle camel capital caption card category chain channel chart checkbox checklist child
circle collapse collection color colour combination compact comparison complex concept confirm
confirmation connect consider consistent contrast control convention cover cross dark decimal
declaration description design destroy dialog digit dimension direction distance draft drag
dropdown dynamic editor embed emit enum expand explanation extend extension face factory fade focus
font footer fragment frame gap gray green grey grid guard guide heading hidden highlight hint
history home hook horizontal hover icon identify illustrate image indent indentation indicator
inner instruction intro invert label layer layout leading legend lower margin meaning menu mobile
modal modify monthly navigation nested normalise normalize offset outer outline overflow overlay
overview padding palette panel parent phrase picture placeholder plural polish popup position
prefix preview primary prop radius ratio rectangle red relative reorder reset resize responsive
reuse rotate sample scale scroll secondary selector semantic separator shadow shape shared shortcut
shrink sidebar sketch slide spacing spell spelling spinner square sticky style subtitle suffix
summarise surface symbol tab tag target template term theme thumbnail tile title toggle toolbar
tooltip transition translate trim truncate underline upper vertical visible white wording yellow
""".split()
)
#: A language narrows a prompt down more than the other words here do.
LANGUAGES = frozenset(
    "bash c c# c++ go golang java javascript kotlin php python ruby rust swift typescript".split()
)
_ENDING = re.compile(r"(?:s|es|ed|ing|er|est|ly|ally)$")


def is_everyday(word: str) -> bool:
    return len(word) < 2 or _is_form_of(word, _WORDS)


def is_ambiguous(word: str) -> bool:
    return _is_form_of(word, _AMBIGUOUS)


def _is_form_of(word: str, known: frozenset[str]) -> bool:
    if word in known:
        return True
    base = _ENDING.sub("", word)
    forms = (word.removesuffix("s"), base, f"{base}e", re.sub("i$", "y", base))
    undoubled = base[:-1] if base[-1:] == base[-2:-1] else base
    return base != word and not known.isdisjoint((*forms, undoubled))
