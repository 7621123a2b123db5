"""General English that holds for every catalogue: filler, verbs that mean the same, and common short forms.

Words are compared by their key: the stem of the word, after its short form or synonym is replaced.
"""

from functools import lru_cache
from itertools import permutations

import Stemmer

NOT = "¬"
"""The key of every negating word, and the prefix of the key of the word that it negates."""

_SAME = {
    "directory": "dir dirs folder folders directories",
    "repository": "repo repos",
    "database": "db dbs",
    "message": "msg msgs",
    "information": "info details detail metadata",
    "configuration": "config configs",
    "documentation": "docs",
    "difference": "diff diffs",
    "image": "img picture pictures pic pics photo photos",
    "email": "mail mails e-mail e-mails",
    "developer": "devs",
    "character": "char chars",
    "permission": "perm perms",
    "new": "fresh",
    "what": "wat wht whats",
    "under": "below beneath",
    "latitude": "lat",
    "longitude": "lon lng",
    "namespace": "ns",
    "context": "ctx",
    "environment": "env",
    "application": "app apps",
    "package": "pkg",
    "maximum": "max",
    "minimum": "min",
    "number": "num",
    "identifier": "id ids",
    "timezone": "tz",
    "kubernetes": "k8s",
    "organization": "org orgs organisation",
    "description": "desc",
    "statistics": "stats",
    "calculate": "calc compute",
    "execute": "exec",
    "delete": "del rm",
    "move": "mv",
    "copy": "cp",
    "list": "ls",
    "latest": "newest",
    "with": "w/",
    "and": "&",
    "to": "-> → => into onto",
    "about": "regarding concerning re",
    "called": "named titled entitled",
    ":": "=",
}
_STANDARD = {word: standard for standard, words in _SAME.items() for word in words.split()}
_NEGATORS = frozenset(
    """not no never without w/o except excluding exclude excludes neither nor none non cannot don't dont doesn't doesnt
    didn't didnt isn't isnt aren't arent wasn't wasnt weren't haven't havent hasn't hasnt hadn't won't wont can't cant
    shouldn't shouldnt wouldn't couldn't mustn't ain't nothing""".split()
)
_STEMMER = Stemmer.Stemmer("english", 0)


@lru_cache(maxsize=50_000)
def key_of(word: str) -> str:
    """The key of a lower-case word."""
    if word in _NEGATORS:
        return NOT
    word = word.removesuffix("'s") or word
    word = _STANDARD.get(word, word)
    return (word.isascii() and str(_STEMMER.stemWord(word))) or word


def keys(words: str) -> frozenset[str]:
    return frozenset(map(key_of, words.split()))


_POLITE = """please pls plz plse kindly thanks thank thx ty cheers hi hello hey yo ok okay alright um uh hmm oh ah lol
    sorry asap mate buddy oops ugh btw cool great"""
_GLUE = """can could would will may might shall you u ya i me we us my our your mine i'd i'm i've i'll we're we've
    we'd you've you're you'd im ive let lets like love want wanna need gotta help go going ahead try able mind be is
    are was were been being am do does did have has had got just quick quickly real really actually simply so well now
    right there some any a an the for of in on at to with from about as by via using use up out over its their his her
    against should very enough exactly went possible moment sec"""
POLITE = keys(_POLITE)
ARTICLES = keys("a an the my our your some")
FILLER = POLITE | keys(_GLUE) | frozenset(",:.?!-()–—<>")
FILLER_WORDS = frozenset(f"{_POLITE} {_GLUE}".split())
PADDING = POLITE | keys("a an the some just really actually quick quickly exactly , . ? ! : -")
OPENING = PADDING | keys("can could would will you")
"""Padding at the start of a request."""
PRONOUNS = keys("it this that these those them they him one ones")
PREPOSITIONS = keys(
    """for of in on at to with from about as by via under over between within near around before after since until
    during per than inside against through across"""
)

# What any request for information may say, whichever tool gives it.
_ASKING = """show get list display give tell see view look check print fetch grab pull retrieve return bring find know
    what whats which where wonder wondering curious remind peek dump output provide obtain lookup take read inspect
    anything something everything all every current currently available exist existing here stuff thing things
    information whole full entire complete contents content inside within under how overview present much say gimme
    lemme rn atm"""
ASKING = keys(_ASKING)
ASKING_WORDS = frozenset(_ASKING.split())
READING_VERBS = keys(
    """get list show read search find fetch describe view retrieve lookup look query check calculate convert count
    browse inspect display return compare analyze estimate status information"""
)

# A tool whose name has the first verb of a row is also asked for with the others.
_VERBS = """get show fetch display view retrieve
    list show enumerate
    read show open cat view display print
    search find look lookup query grep locate
    find search look lookup locate
    create make new add start
    add create append put new insert
    append add
    insert add
    delete remove drop erase
    remove delete drop
    move rename
    rename move
    update change edit modify set
    edit change update modify
    set change put
    write save put
    send post
    post send
    execute run
    run execute
    start launch begin
    stop halt
    navigate go open visit browse
    describe show
    fetch get download grab load open retrieve
    calculate work evaluate
    convert change turn
    book reserve
    reserve book
    buy purchase"""
SYNONYMS = {key_of(row.split()[0]): row.split()[1:] for row in _VERBS.splitlines()}

# Verbs that ask for a change or for other work. One that a tool's own wording lacks is never passed over.
ACTIONS = keys(
    """add append apply approve archive assign attach backup ban block book build buy call cancel change clean clear
    clone close commit compile compress copy count create decrypt delete deploy disable download draft drop edit email
    empty enable encrypt erase execute export fix flush follow forget format forward generate hide import insert
    install invite kill launch lock make mark merge modify move mute notify open order pause pay pin play post prune
    publish purge push put reboot refund reject release remove rename reopen replace reply reset restart restore
    resume revert rewrite rollback run save schedule send set share sort start stop submit subscribe switch sync text
    translate truncate turn undo uninstall update upgrade upload wipe write zip"""
)

# Words that narrow or reorder a result. They count only where an argument, or the tool's own wording, carries them.
CONSTRAINTS = keys(
    """only but sorted sort order ordered reverse reversed ascending descending alphabetical alphabetically oldest
    latest biggest largest smallest longest shortest highest lowest best worst cheapest most least more less fewer
    older newer larger bigger smaller longer shorter greater than before after since until between during ago first
    last next top bottom recent past hidden recursive recursively each per both either or other another else twice
    half double morning afternoon evening tonight night weekend week month year hour minute day daily weekly monthly
    later soon off down force forced unread private public empty"""
)

# Words that describe a value instead of giving it: "the big table", "something friendly".
DESCRIPTIVE = keys(
    """new old same big large small huge tiny long short good nice bad wrong correct proper relevant irrelevant
    important interesting useful useless usual normal random fancy simple similar different various several few many
    certain specific particular unused unwanted unnecessary stale outdated obsolete broken duplicate duplicated
    missing failing failed slow fast cheap expensive popular nearby favorite favourite someone somebody somewhere
    anywhere everyone"""
)

_OPPOSITES = (
    "on/off, up/down, in/out, first top head/last bottom tail, open/close, start/stop, before until/after since"
)
OPPOSITE = {
    key: keys(other)
    for pair in _OPPOSITES.split(", ")
    for one, other in permutations(pair.split("/"))
    for key in keys(one)
}

# Several words that say what one word does, or nothing.
IDIOMS = {
    "based on": "from",
    "based off": "from",
    "track down": "find",
    "get rid of": "delete",
    "have a look at": "see",
    "take a look at": "see",
    "web page": "page",
    "so far": "just",
    "lying around": "just",
    "for now": "just",
}
SHORT_PHRASES = {"pr": "pull request", "prs": "pull requests"}

# Commands that say a verb and its object in one word.
SHELL_WORDS = {"ls": "list directory", "mkdir": "create directory", "cat": "read file", "mv": "move file"}

OPERATORS = frozenset("+-*/^%×÷−!√") | {"**", "//"}
ARITHMETIC = OPERATORS | keys(
    """plus minus times x multiplied divided over mod modulo percent squared cubed square cube root sqrt power raised
    factorial pi sin cos tan log ln exp abs half double twice negative"""
)
ARITHMETIC_GLUE = keys("of to the by ( ) ,")
