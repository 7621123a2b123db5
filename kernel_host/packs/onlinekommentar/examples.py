"""Routing hints. Each value is spelled in its text as the argument takes it."""

from itertools import cycle

from kernel_host import hints
from kernel_host.packs._text import example, marked

_IN_OTHER_LANGUAGES = """
    Kommentar zu Art. {19} {law=DSG} | finde einen Kommentar zu Art. {50} {law=OR}
    gibt es einen Kommentar zu Artikel {13} {law=BV}? | zeig mir die Kommentierung von Art. {6 Abs. 3} {law=DSG}
    suche Kommentare zum Thema {query=Verjährung} | Kommentare über {query=Treu und Glauben}
    trouve un commentaire sur l'art. {7} {law=LPD} | commentaire de l'art. {34} {law=Cst}
    y a-t-il un commentaire de l'article {28} du {law=CC} ? | montre-moi le commentaire de l'art. {5 al. 2} {law=LPD}
    cherche des commentaires sur la {query=liberté d'expression}
    cerca un commento all'art. {43} {law=CO} | trova commenti su {query=protezione dei dati}
    commento dell'articolo {8 cpv. 1} {law=Cost.} | c'è un commento sull'art. {25} della {law=LPD}?
    mostrami il commentario all'art. {60} {law=CO}
"""

SEARCH_COMMENTARIES = hints(
    read_only=True,
    capabilities=["legal commentary"],
    examples=[
        example("find commentary on Art. 25 DSG", article="25", law="DSG"),
        example("find a commentary on Art. 97 OR", article="97", law="OR"),
        example("commentary on Art. 8 BV", article="8", law="BV"),
        example("is there a commentary on Art. 28a ZGB?", article="28a", law="ZGB"),
        example("show me commentaries on Art. 144bis StGB", article="144bis", law="StGB"),
        example("search Onlinekommentar for Art. 3 BPR", article="3", law="BPR"),
        example("look up the commentary for Art. 6 GwG", article="6", law="GwG"),
        example("any legal commentary about Art. 60 OR", article="60", law="OR"),
        example("search commentaries for Profiling", query="Profiling"),
        example("search commentaries for joint liability", query="joint liability"),
        example("find commentaries about freedom of expression", query="freedom of expression"),
        example("search the commentaries for good faith", query="good faith"),
        example('find commentary on "berechtigtes Interesse"', query="berechtigtes Interesse"),
        example("find commentary on Art. 5 FADP in English", article="5", law="FADP", language="English"),
        example("search commentaries for consentement in French", query="consentement", language="French"),
        example("commentaries on Datenschutz, page 2", query="Datenschutz", page=2),
        example("find commentary on article 9 of the DSG", article="9", law="DSG"),
        example("list the latest legal commentaries"),
        *marked(_IN_OTHER_LANGUAGES, "article"),
    ],
    counterexamples=[
        "write a commentary on Art. 25 DSG",
        "find commentary on last night's football match",
        "find court decisions on Art. 97 OR",
        "summarise the commentary on Art. 8 BV",
        "find the Basler Kommentar on Art. 60 OR",
        "add a comment to the ticket",
    ],
)

_IDS = (
    "3f2b8c1e-5a47-4d09-9e6b-71c0d2a4f853",
    "a91d07e4-26cb-4f38-b5a2-0e8f6c3d1b79",
    "5c6e4b90-d81f-47a3-8c25-f9b7a0e2d346",
)
_WAYS_TO_READ = (
    "get commentary {}",
    "get the commentary with id {}",
    "show me commentary {}",
    "show the commentary {}",
    "open commentary {}",
    "read commentary {}",
    "fetch the commentary with the id {}",
    "commentary {}",
    "give me the full text of commentary {}",
    "what does commentary {} say?",
    "open {} on Onlinekommentar",
    "zeig mir den Kommentar {}",
    "öffne Kommentar {}",
    "lies den Kommentar mit der ID {}",
    "montre-moi le commentaire {}",
    "ouvre le commentaire {}",
    "mostrami il commento {}",
    "apri il commento {}",
)

GET_COMMENTARY_BY_ID = hints(
    read_only=True,
    examples=[
        *(example(way.format(key), id=key) for way, key in zip(_WAYS_TO_READ, cycle(_IDS))),
        example(f"show page 2 of commentary {_IDS[0]}", id=_IDS[0], page=2),
        example(f"commentary {_IDS[1]}, page 4", id=_IDS[1], page=4),
        example(f"Seite 3 von Kommentar {_IDS[2]}", id=_IDS[2], page=3),
    ],
    counterexamples=[
        f"summarise commentary {_IDS[0]}",
        f"translate commentary {_IDS[1]} into Spanish",
        f"delete commentary {_IDS[2]}",
        f"show me the ticket {_IDS[0]}",
        "open the second commentary",
    ],
)
