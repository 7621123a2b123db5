"""Finds the current date and time in instructions, which change with every request and yet change nothing."""

import re

# In English, German, French, Italian, Spanish, Portuguese and Dutch. Babel would take 11 MB to give the same names.
MONTHS = """
    january february march april may june july august september october november december jan feb mar apr jun jul aug
    sep oct nov dec januar februar märz mai juni juli oktober dezember sept okt dez janvier février mars avril juin
    juillet août septembre octobre novembre décembre janv févr avr juil déc gennaio febbraio marzo aprile maggio giugno
    luglio agosto settembre ottobre dicembre gen mag giu lug ago set ott dic enero febrero abril mayo junio julio
    septiembre octubre noviembre diciembre ene abr janeiro fevereiro março maio junho julho setembro outubro novembro
    dezembro fev out januari februari maart mei augustus mrt
""".split()
DAYS = """
    sunday monday tuesday wednesday thursday friday saturday sun mon tue wed thu fri sat sonntag montag dienstag
    mittwoch donnerstag freitag samstag so mo di mi do fr sa dimanche lundi mardi mercredi jeudi vendredi samedi dim lun
    mar mer jeu ven sam domenica lunedì martedì mercoledì giovedì venerdì sabato dom gio sab domingo lunes martes
    miércoles jueves viernes sábado mié jue vie sáb segunda-feira terça-feira quarta-feira quinta-feira sexta-feira seg
    ter qua qui sex zondag maandag dinsdag woensdag donderdag vrijdag zaterdag zo ma wo vr za
""".split()

_MONTH, _DAY = (rf"(?:{'|'.join(sorted(names, key=len, reverse=True))})\b\.?" for names in (MONTHS, DAYS))
_ORDINAL = r"\d{1,2}(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:,?\s(?:de\s)?\d{4})?"
_DATE_OR_TIME = rf"""
    \d{{4}}[-/.]\d\d?[-/.]\d\d?(?:T(?=\d))? | \d\d?[-/.]\d\d?[-/.]\d{{4}} | \d\d?/\d\d?/\d\d\b
  | \d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\b\.?)?(?:\s?(?:Z\b|[-+]\d\d:?\d\d))?
  | \d\d?\s?[ap]\.?m\b\.?
  | 1[6-9]\d{{8}}(?:\d{{3}}|\.\d+)?\b
  | {_ORDINAL}\s(?:of\s|de\s)?{_MONTH}{_YEAR} | {_MONTH}\s+{_ORDINAL}\b{_YEAR} | {_MONTH}\s\d{{4}}
"""
# The look-ahead for a digit spares most words the trial of every name.
_MOMENT = rf"(?=\w)(?=[^0-9]{{0,32}}+[0-9])(?:{_DAY}[,\s]+(?:the\s|den\s)?)?(?:{_DATE_OR_TIME})(?:[,\s(]+{_DAY})?"
# A weekday by itself is a rule ("closed on Monday") unless it is given as today's.
_TODAY = rf"(?:today|day|weekday|it)(?:\sis|'s|:|\sof\sthe\sweek(?:\sis|:))\s(?:an?\s)?{_DAY}"
_CLOCK = re.compile(rf"(?:\b|(?<=\dT))(?:{_MOMENT}|{_TODAY})", re.VERBOSE | re.IGNORECASE)
_HINT = re.compile(r"[0-9]|(?:day|it|week)(?:\sis|'s|:)")

_SENTENCE_END = re.compile(r"(?<![A-Z][a-z]{2})[.!?]\s")
_OF_A_RULE = re.compile(
    r"\b(?:at|until|by|before|after|from|to|between|and|um|bis|ab|vor|nach|avant|après|entro|hasta|antes)\s$",
    re.IGNORECASE,
)
_OF_THE_PRESENT = re.compile(
    r"\d{4}|\b(?:now|today|current|it is|it's|sent|received|jetzt|heute|aktuell|aujourd|actuel|oggi|hoy)", re.IGNORECASE
)


def without_clock(line: str) -> str:
    return _CLOCK.sub(_masked, line) if _HINT.search(line.lower()) else line


def _masked(moment: re.Match[str]) -> str:
    """The time in "meetings start at 9:00" is a rule, and a change to it is a change of instructions."""
    lead = _SENTENCE_END.split(moment.string[max(moment.start() - 80, 0) : moment.start()])[-1]
    has_seconds = moment[0].count(":") > 1
    return moment[0] if _OF_A_RULE.search(lead) and not _OF_THE_PRESENT.search(lead) and not has_seconds else "<time>"
