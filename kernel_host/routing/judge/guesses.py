"""Values whose words could as well mean something else. Each function is one way, and all share one weight."""

import re
from collections.abc import Callable

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.language import meaning_keys, schema_keys
from kernel_host.routing.parse.dates import Day, Looking
from kernel_host.routing.parse.places import region
from kernel_host.routing.parse.sentence import Mood
from kernel_host.routing.parse.words import NOT, PLAIN, Kind
from kernel_host.routing.read.draft import looking
from kernel_host.routing.read.implied import words_of_names
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.surroundings import cue_at, relation
from kernel_host.routing.read.values import TIMESTAMP, Form, form_key
from kernel_host.routing.read.view import View

_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_PAIR = re.compile(r"(\d{1,4})([/-])(\d{1,4})")
_YEARS = range(1990, 2100)
_ENOUGH_EXAMPLES = 4
_ID = re.compile(r"\d{7,}|\d{5,}(?<!00)")
_MARKED = re.compile(r"[a-z]/[\w-]+")
_IPV4 = re.compile(r"\d+(?:\.\d+){3}")
_RECENT_DAYS = 90


def is_guess(view: View, span: Span) -> bool:
    kind = view.words[span.start].kind
    if span.slot.type is Type.EXPRESSION:
        return _is_no_sum(view, span)
    if kind is Kind.NUMBER:
        ways = _OF_NUMBERS
    elif span.slot.type in TEXTS:
        ways = _OF_TEXTS
    else:
        ways = _OF_DATES if kind is Kind.DATE else _OF_OTHERS
    return any(way(view, span) for way in ways)


def _is_no_sum(view: View, span: Span) -> bool:
    """The "minus 15" that follows a sum is not the number -15, and "is 5 less than 20" asks for no number."""
    if "copula" in view.words[0].classes or view.words[span.start].is_operator:
        return True
    # By itself, "9/11" or "24/7" is as likely a day, "50/50" a share, and "2020-2024" a range.
    if len(view.words) > 1 or not (pair := _PAIR.fullmatch(view.sentence.text.strip())):
        return False
    first, second = int(pair[1]), int(pair[3])
    is_day = min(first, second) <= 12 and max(first, second) <= 31
    return is_day or first == second or (pair[2] == "-" and first < second)


def _counts_things(view: View, span: Span) -> bool:
    """In "show 3 invoices", the number is no invoice's id."""
    slot = span.slot
    if span.stop == len(view.words) or view.roles[span.stop] != "own" or "count" in slot.roles:
        return False
    following = view.words[span.stop]
    if following.key in view.profile.verbs | slot.described or span.clues.keys() & {"seen_after", "label_before"}:
        return False
    is_plural = following.lower.endswith("s") and following.key != following.lower
    return is_plural if "id" in slot.roles or slot.type is not Type.NUMBER else "label_after" not in span.clues


def _is_no_count(view: View, span: Span) -> bool:
    """A shell's `-n +10` and `-n -10` are no counts, and a long number with no word to say so is an id."""
    word, sign = view.words[span.start], view.words[span.start].text[0]
    follows_flag = span.start > 0 and view.words[span.start - 1].kind is Kind.FLAG
    is_id = bool(_ID.fullmatch(word.text)) and "relation_fits" not in span.clues
    return "count" in span.slot.roles and (sign == "+" or (sign == "-" and follows_flag) or is_id)


def _is_year(view: View, span: Span) -> bool:
    """In "my order from 2026", the number is no id."""
    follows_preposition = span.start > 0 and "preposition" in view.words[span.start - 1].classes
    return "id" in span.slot.roles and follows_preposition and view.words[span.start].value in _YEARS


def _is_step(view: View, span: Span) -> bool:
    """In "lower it 3 degrees", the number is no new level. Nor is it in "3 more nights"."""
    if any("further" in word.classes for word in view.words[span.stop : span.stop + 1]):
        return "by" not in span.slot.relations and "seen_after" not in span.clues
    shifts = [word for word in view.words if "shift" in word.classes]
    if (at := cue_at(view.sentence, span.start)) >= 0 and "seen_before" not in span.clues:
        cue = view.words[at]
        if "step" in cue.classes and cue.key not in view.profile.verbs:  # "add 30 to the stock"
            shifts.append(cue)
    if not shifts or "id" in span.slot.roles or "count" in span.slot.roles or "by" in span.slot.relations:
        return False
    is_level = view.usage.examples == 0 or "to" in span.target.use.relations
    is_its_job = any(word.key in view.profile.name for word in shifts)
    return is_level and not is_its_job and relation(view.sentence, span.start, span.slot) in ("", "from", "place")


def _is_position(view: View, span: Span) -> bool:
    """In "page 3", the number is no page size."""
    if "count" not in span.slot.roles or "label_before" not in span.clues or "seen_before" in span.clues:
        return False
    label, at = view.words[span.start - 1], span.start - 2
    is_measure = (
        label.key in schema_keys("count") or label.lower in view.language.relations or label.lower.endswith("s")
    )
    is_rate = at >= 0 and ("preposition" in view.words[at].classes or view.words[at].key in span.slot.labels)
    return (
        label.kind is Kind.WORD
        and label.key in span.slot.labels
        and len(span.slot.words) > 1
        and not (is_measure or is_rate)
    )


def _holds_items(view: View, span: Span) -> bool:
    """Where each item of the examples is one word, a quoted command line is several."""
    use, first = span.target.use, view.words[span.start]
    return span.slot.many and first.quoted and " " in first.text and use.longest == 1 and "path" not in span.slot.roles


def _is_article(view: View, span: Span) -> bool:
    """In "one project", the word is no id."""
    word = view.words[span.start]
    return "id" in span.slot.roles and word.value == 1 and word.text.isalpha() and "label_before" not in span.clues


def _has_just_passed(view: View, span: Span) -> bool:
    """Said in June, "May 26" is seldom next year's."""
    day, today = view.words[span.start].value, view.request.moment.today
    if not isinstance(day, Day) or day.day is None or day.year or "future" in view.sentence.classes:
        return False
    last, way = day.resolved(today, Looking.BACK), looking(view, span)
    is_awaited = relation(view.sentence, span.start, span.slot) == "until"
    return way is not Looking.BACK and not is_awaited and last is not None and 0 < (today - last).days < _RECENT_DAYS


def _has_two_tenses(view: View, span: Span) -> bool:
    """In "book the room I had for Friday", the past tense need not be the date's. "After Monday" has no tense."""
    day, today, way = view.words[span.start].value, view.request.moment.today, looking(view, span)
    if view.profile.reads:
        is_open = way is Looking.EITHER and relation(view.sentence, span.start, span.slot) == "since"
    else:
        is_open = way is Looking.BACK and view.sentence.mood is Mood.ORDER and "past" in view.sentence.classes
    return is_open and isinstance(day, Day) and day.resolved(today, Looking.BACK) != day.resolved(today, Looking.AHEAD)


def _may_be_one_day(view: View, span: Span) -> bool:
    """ "The orders from Monday" are that day's, or all since."""
    if span.slot.required or relation(view.sentence, span.start, span.slot) != "from":
        return False
    return sum(word.kind is Kind.DATE for word in view.words) == 1 and any(
        other.pool == span.slot.pool and other is not span.slot for other in view.entry.slots.values()
    )


def _has_other_format(view: View, span: Span) -> bool:
    """The examples send a timestamp, or something else that no form makes of a mere day."""
    use, own = span.target.use, form_key(view.words[span.start])
    return bool(use.unspelled or use.forms) and all(key == TIMESTAMP != own for key, _ in use.forms)


def _drops_region(view: View, span: Span) -> bool:
    """Portland ME is not Portland."""
    following = next((word for word in view.words[span.stop : span.stop + 2] if word.key != ","), None)
    is_code = following is not None and following.kind is Kind.UPPER and not following.classes and region(following)
    return (
        bool(is_code)
        and view.words[span.stop - 1].kind is Kind.PLACE
        and not any("state" in slot.words for slot in view.entry.slots.values())
    )


def _is_odd(view: View, span: Span) -> bool:
    """The examples never pass such a word on as it is: they turn "Apple" into `AAPL`, or all have a prefix."""
    use, first, kind = span.target.use, view.words[span.start], view.words[span.start].kind
    has_symbols = use.stated >= _ENOUGH_EXAMPLES and (form_key(first), Form.UPPER) in use.forms
    is_symbol = has_symbols and use.form(span.slot, first) is Form.UPPER and first.kind is not Kind.UPPER
    is_lower = use.stated >= _ENOUGH_EXAMPLES and (kind, Form.LOWER) in use.forms and not has_symbols
    if is_lower and kind is Kind.CODE and first.text.isupper():
        return use.form(span.slot, first) is Form.TYPED
    if is_symbol and len(first.text) > max(map(len, use.values), default=0):
        return True
    if (
        kind is Kind.PLACE
        and use.unspelled.total() > 1
        and span.slot.type is Type.NAME
        and "seen_value" not in span.clues
    ):
        return all(len(first.text) > len(known.strip('"')) for known in (*use.values, *use.unspelled))  # `KR` for Korea
    if kind in use.kinds or span.slot.type is not Type.NAME:
        return False
    return use.stated >= _ENOUGH_EXAMPLES if kind is Kind.NUMBER else kind in PLAIN and use.unspelled.total() > 1


def _has_odd_shape(view: View, span: Span) -> bool:
    """Only an example can show that `b/chess` keeps its mark, or that a domain may be an IP address."""
    slot, first = span.slot, view.words[span.start]
    if span.target.use.stated or first.quoted or slot.type is not Type.NAME or slot.parts:
        return False
    is_marked = "path" not in slot.roles and _MARKED.fullmatch(first.text)
    return bool(is_marked or ("domain" in slot.words and _IPV4.fullmatch(first.text)))


def _is_moment(view: View, span: Span) -> bool:
    """Neither "3pm" nor "2nd" is a name."""
    first = view.words[span.start]
    if span.slot.type is not Type.NAME or not (first.kind in (Kind.DATE, Kind.TIME) or _ORDINAL.fullmatch(first.text)):
        return False
    return "id" in span.slot.roles or (first.kind not in span.target.use.kinds and "seen_value" not in span.clues)


def _lacks_region(view: View, span: Span) -> bool:
    """The schema asks for "City, State", and no example shows that the city is enough."""
    is_bare = all(word.key != "," for word in view.words[span.start : span.stop])
    return "with_region" in span.slot.roles and not span.target.use.stated and is_bare


def _is_verb(view: View, span: Span) -> bool:
    """In "open a ticket", the first word is an order and no status."""
    first = view.words[span.start]
    is_order = view.sentence.orders_at(span.start) and first.key not in view.profile.verbs
    if not (is_order and view.profile.reads and span.stop < len(view.words)):
        return False
    following = view.words[span.stop]
    return following.kind is Kind.NUMBER or not following.classes.isdisjoint(("article", "asking"))


def _stops_another_thing(view: View, span: Span) -> bool:
    """ "Stop hiding it" does not turn `visible` off."""
    first, *following = view.words[span.start : span.start + 2]
    others = {word.key for word in following} - view.profile.name - span.slot.labels
    return first.key in meaning_keys("starting") | meaning_keys("stopping") and bool(others & meaning_keys("action"))


def _is_described(view: View, span: Span) -> bool:
    """ "A message that sums it up" says what to write, and "the top author" whom to look for. Neither is the text."""
    first = view.words[span.start]
    if first.kind is not Kind.WORD or not first.text.islower() or "introduced" in span.clues:
        return False
    if not first.classes.isdisjoint(("joiner", "backward")) and "seen_value" not in span.clues:
        return True
    if span.start > 1 and view.words[span.start - 1].key == "'s" and view.words[span.start - 2].key in span.slot.labels:
        return span.slot.type is Type.NAME  # "a table's columns"
    said = view.language.relations.get(first.lower)
    if said in ("first", "last"):
        return span.start > 0 and "article" in view.words[span.start - 1].classes and "seen_value" not in span.clues
    return span.target.is_prose and not view.context and (said == "about" or "pointer" in first.classes)


def _is_order(view: View, span: Span) -> bool:
    """In "delete the group", the first word is no group's location."""
    first, *following = view.words[span.start : span.start + 2]
    is_verb = view.sentence.orders_at(span.start) and not first.quoted
    has_object = any("article" in word.classes or word.key in view.profile.nouns for word in following)
    return is_verb and has_object and span.stop == span.start + 1 and not view.context


def _is_object(view: View, span: Span) -> bool:
    """In "cancel the second line of order 7", what follows the verb is no `reason`."""
    is_bare = span.clues.keys().isdisjoint(("seen_before", "label_after"))
    is_aside = (
        span.target.is_prose and not span.slot.required and not view.profile.reads and span.stop < len(view.words)
    )
    return is_bare and is_aside and cue_at(view.sentence, span.start) in view.sentence.heads


def _holds_negation(view: View, span: Span) -> bool:
    """In "the page Oslo without its pictures", the title is one word. Dictated text may negate what it likes."""
    use, words = span.target.use, view.words[span.start : span.stop]
    is_dictated = use.sentences > 0 or not span.clues.keys().isdisjoint(("introduced", "label_before", "expected"))
    return not is_dictated and NOT not in use.inner and any(word.key == NOT and word.text.islower() for word in words)


def _has_rival(view: View, span: Span) -> bool:
    """In "press left on the pad", another word is part of a value that the examples have, such as `PAD_LEFT`."""
    use = span.target.use
    if not use.triggers or "seen_value" in span.clues or view.words[span.start].kind not in PLAIN:
        return False
    parts = words_of_names(use.unspelled) - view.profile.own
    others = (word for at, word in enumerate(view.words) if not span.start <= at < span.stop and not word.is_glue)
    return any(word.key in parts and word.key in use.triggers for word in others)


def _is_switch(view: View, span: Span) -> bool:
    """The `-a` of "git branch -a" is no branch's name, unless the examples pass such switches on."""
    return view.words[span.start].kind is Kind.FLAG and Kind.FLAG not in {*span.target.use.kinds, *span.slot.kinds}


def _is_no_person(view: View, span: Span) -> bool:
    """In "parcels going to Boston", the place is no driver. A state or a country is none even in a driver's place."""
    first = view.words[span.start]
    if first.kind is not Kind.PLACE or "person" not in span.slot.roles:
        return False
    is_in_place = "seen_before" in span.clues and not region(first)
    return not is_in_place and span.clues.keys().isdisjoint(("label_before", "seen_value", "expected"))


def _is_asked_for(view: View, span: Span) -> bool:
    """In "which plugins are in the bundle", the plain word is what the answer holds, and no bundle's name."""
    if span.start == 0 or span.stop == len(view.words) or span.slot.type is not Type.NAME:
        return False
    before, first, following = (view.words[at] for at in (span.start - 1, span.start, span.stop))
    is_new = first.kind is Kind.WORD and span.clues.keys().isdisjoint(("seen_before", "seen_value"))
    return is_new and view.language.english(before.lower) in ("which", "what") and "copula" in following.classes


def _runs_into_server(view: View, span: Span) -> bool:
    """In "search for parking downtown", the last word may be the query's as well as the server's name."""
    rest = view.words[span.stop :]
    if span.slot.type is not Type.PHRASE or not rest or view.words[span.start].quoted:
        return False
    *between, last = rest
    is_joined = all(view.language.relations.get(word.lower) == "to" for word in between)
    server = view.profile.tool.group.partition(".")[0].lower()
    return is_joined and last.lower == server and "seen_after" not in span.clues


def _ends_in_label(view: View, span: Span) -> bool:
    """The capital shows that "City" is part of "Foster City", though it also names the argument."""
    last, *following = view.words[span.stop - 1 : span.stop + 1]
    is_name = last.text.istitle() and not last.quoted and "seen_value" not in span.clues
    return is_name and any(word.text.istitle() and word.key in span.slot.labels for word in following)


_Ways = tuple[Callable[[View, Span], bool], ...]
_OF_NUMBERS: _Ways = (_counts_things, _is_no_count, _is_year, _is_odd, _is_article, _is_step, _is_position)
_OF_TEXTS: _Ways = (
    *(
        _is_moment,
        _lacks_region,
        _drops_region,
        _is_odd,
        _has_odd_shape,
        _holds_items,
        _runs_into_server,
        _ends_in_label,
    ),
    *(_is_described, _is_order, _is_object, _holds_negation, _is_no_person, _is_asked_for, _has_rival, _is_switch),
)
_OF_DATES: _Ways = (_has_just_passed, _may_be_one_day, _has_two_tenses, _has_other_format)
_OF_OTHERS: _Ways = (_is_verb, _stops_another_thing)
