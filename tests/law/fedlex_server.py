"""A stand-in for Fedlex on 127.0.0.1: a real SPARQL engine over a small graph in the documented shape, and its files.

Titles and numbers echo real laws; texts, dates and identifiers are invented.
"""

import json
from datetime import date
from itertools import count
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Quad, QueryResultsFormat, Store

from tests.packs.support import Response, Service

F = "https://fedlex.data.admin.ch/"
V = F + "vocabulary/"
FIXTURES = Path(__file__).parent / "fixtures"
SHELL = "<!DOCTYPE html><html><body><app-root></app-root><script src='main.js'></script></body></html>"

JOLUX = "http://data.legilux.public.lu/resource/ontology/jolux#"
OTHER_PREDICATES = {
    "a": "http://www.w3.org/1999/02/22-rdf-syntax-ns#type",
    **{name: f"http://www.w3.org/2004/02/skos/core#{name}" for name in ("notation", "prefLabel", "broader")},
}
LANGUAGES = {
    code: f"http://publications.europa.eu/resource/authority/language/{name}"
    for code, name in {"de": "DEU", "fr": "FRA", "it": "ITA", "en": "ENG"}.items()
}


def akoma_ntoso(*texts):
    articles = "".join(
        f'<article eId="art_{number}"><num>Art. {number}</num><paragraph><content><p>{text}</p></content></paragraph>'
        "</article>"
        for number, text in enumerate(texts, 1)
    )
    body = f"<body>{articles}</body>" if texts else "<preface><p>Nur ein Titel</p></preface>"
    return f'<akomaNtoso xmlns="http://docs.oasis-open.org/legaldocml/ns/akn/3.0"><act>{body}</act></akomaNtoso>'


class Fedlex(Service):
    def __init__(self):
        super().__init__(self.answer)
        self.store = Store()
        self.files = {}
        self.row_cap = None
        self._serial = count(1)
        populate(self)

    @property
    def queries(self):
        return [request.form["query"] for request in self.requests if request.form]

    def answer(self, request):
        if request.path != "/sparqlendpoint":
            return self.files.get(request.path, SHELL)
        assert request.headers["Accept"] == "application/sparql-results+json"
        try:
            reply = json.loads(self.store.query(request.form["query"]).serialize(format=QueryResultsFormat.JSON))
        except SyntaxError as error:
            return Response({"message": str(error)}, 400)
        rows = reply["results"]["bindings"] = reply["results"]["bindings"][: self.row_cap]
        for cell in (cell for row in rows for cell in row.values() if "datatype" in cell):
            cell["type"] = "typed-literal"
        return reply

    def add(self, subject, **properties):
        for name, values in properties.items():
            for value in values if isinstance(values, list) else [values]:
                if isinstance(value, date):
                    value = Literal(str(value), datatype=NamedNode("http://www.w3.org/2001/XMLSchema#date"))
                elif isinstance(value, str):
                    value = NamedNode(value) if value.startswith("http") else Literal(value)
                if value is not None:
                    self.store.add(Quad(NamedNode(subject), NamedNode(OTHER_PREDICATES.get(name, JOLUX + name)), value))
        return subject

    def entry(self, number, parent=None, **labels):
        return self.add(
            f"{V}legal-taxonomy/n{number}",
            notation=Literal(number, datatype=NamedNode(f"{V}notation-type/id-systematique")),
            broader=parent and f"{V}legal-taxonomy/n{parent}",
            prefLabel=[Literal(text, language=code) for code, text in labels.items()],
        )

    def law(self, path, number, names, *, status="0", start=date(2000, 1, 1), parent=None, **more):
        """`names` maps a language to a title and an abbreviation."""
        law = self.add(
            f"{F}eli/cc/{path}",
            a=JOLUX + "ConsolidationAbstract",
            classifiedByTaxonomyEntry=number and self.entry(number, parent, de=names["de"][0]),
            inForceStatus=status and f"{V}enforcement-status/{status}",
            dateEntryInForce=start,
            **more,
        )
        for code, (title, short) in names.items():
            self.add(
                law, isRealizedBy=self.add(f"{law}/{code}", language=LANGUAGES[code], title=title, titleShort=short)
            )
        return law

    def version(self, law, start, end=None, **files):
        """`files` maps "de_xml", "fr_pdf" and the like to a body; with None the file is named but missing."""
        version = self.add(f"{law}/{start:%Y%m%d}", isMemberOf=law, dateApplicability=start, dateEndApplicability=end)
        for key, body in files.items():
            code, kind = key.split("_")
            path = f"filestore/unpredictable-{next(self._serial)}.{kind}"
            user_format = f"{V}user-format/{'pdf-a' if kind == 'pdf' else kind}"
            file = self.add(f"{version}/{code}/{kind}", userFormat=user_format, isExemplifiedBy=F + path)
            text = self.add(f"{version}/{code}", language=LANGUAGES[code], title="Consolidation: x", isEmbodiedBy=file)
            self.add(version, isRealizedBy=text)
            if body is not None:
                self.files[f"/{path}"] = body
        return version

    def act(self, path, title, start=None):
        act = f"{F}eli/oc/{path}"
        text = self.add(f"{act}/de", language=LANGUAGES["de"], title=title)
        return self.add(act, a=JOLUX + "Act", dateEntryInForce=start, isRealizedBy=text)

    def impact(self, law, target, act, day, *, kind="1", source="legiconso", **comments):
        self.add(
            f"{F}eli/impact/{next(self._serial)}",
            a=JOLUX + "LegalResourceImpact",
            impactToLegalResource=self.add(f"{law}/{target}", legalResourceSubdivisionIsPartOf=law),
            impactFromLegalResource=self.add(f"{act}/text", legalResourceSubdivisionIsPartOf=act),
            legalResourceImpactHasDateEntryInForce=day,
            legalResourceImpactHasType=f"{V}impact-type/{kind}",
            informationSource=f"{V}information-source/data-from-{source}",
            impactToLegalResourceComment=[Literal(text, language=code) for code, text in comments.items()],
        )


def populate(fedlex):
    fedlex.entry("1", de="Staat", fr="État")
    fedlex.entry("2", de="Privatrecht", fr="Droit privé")
    fedlex.entry("22", "2", de="Obligationenrecht")
    fedlex.entry("23", "2", de="Geistiges Eigentum und Datenschutz")
    fedlex.entry("235", "23", de="Datenschutz", fr="Protection des données")
    fedlex.entry("0.1", de="Internationales Recht")
    fedlex.entry("0.10", "0.1", de="Menschenrechte")
    fedlex.add(f"{V}resource-type/2", notation="2", prefLabel=Literal("Bundesgesetz", language="de"))

    names = {
        "de": ("Bundesgesetz vom 30. März 1911 (Fünfter Teil: Obligationenrecht) ", "OR"),
        "fr": ("Loi fédérale du 30 mars 1911 (Droit des obligations)", "CO"),
        "en": ("Federal Act of 30 March 1911 (Code of Obligations)", "CO"),
    }
    facts = {"dateDocument": date(1911, 3, 30), "typeDocument": f"{V}resource-type/2", "basicAct": f"{F}eli/oc/27/317"}
    code = fedlex.law("27/317", "220", names, start=date(1912, 1, 1), parent="22", **facts)
    fedlex.version(code, date(2005, 1, 1))
    fedlex.version(code, date(2010, 1, 1), de_pdf=b"%PDF")
    fedlex.version(code, date(2021, 1, 1), date(2024, 1, 1), de_html=(FIXTURES / "code.html").read_bytes())
    fedlex.version(
        code,
        date(2024, 1, 1),
        de_xml=(FIXTURES / "code.xml").read_bytes(),
        fr_xml=akoma_ntoso("Texte français."),
        en_xml=akoma_ntoso("English text."),
    )
    fedlex.version(code, date(2090, 1, 1), de_xml=akoma_ntoso("Zukunftsmusik."))

    names = {"de": ("Bundesgesetz vom 19. Juni 1992 über den Datenschutz (DSG)", "DSG")}
    old = fedlex.law(
        "1993/1945", "235.1", names, status="3", start=date(1993, 7, 1), dateNoLongerInForce=date(2023, 9, 1)
    )
    fedlex.version(old, date(2019, 3, 1), de_xml=akoma_ntoso("Altes Recht."))
    names = {
        "de": ("Bundesgesetz vom 25. September 2020 über den Datenschutz (Datenschutzgesetz, DSG)", "DSG"),
        "fr": ("Loi fédérale du 25 septembre 2020 sur la protection des données (LPD)", "LPD"),
        "en": ("Federal Act of 25 September 2020 on Data Protection (FADP)", "FADP"),
    }
    new = fedlex.law("2022/491", "235.1", names, start=date(2023, 9, 1), parent="235")
    fedlex.version(new, date(2023, 9, 1), de_xml=akoma_ntoso("Neues Recht."))
    names = {"de": ("Verordnung vom 31. August 2022 über den Datenschutz", "DSV")}
    fedlex.law("2022/568", "235.11", names, status=None, parent="235")
    names = {
        "de": ("Bundesgesetz über die Reduktion der CO<sub>2</sub>-Emissionen", None),
        "fr": ("Loi sur la protection de l’environnement", None),
    }
    fedlex.law("2012/855", None, names, historicalLegalId="641.71")

    fedlex.impact(
        old, "text", fedlex.act("2019/1", "Schengen-Gesetz"), date(2019, 3, 1), source="mutation", de="Art. 26"
    )
    act = fedlex.act("2025/10", "Änderung vom 1. Mai 2024")
    fedlex.impact(new, "art_23a", act, date(2025, 4, 1), de="", fr="", it="")
    fedlex.impact(new, "art_4", act, date(2025, 4, 1), kind="2")
    for source in ("mutation", "geschaeftsstaende"):
        fedlex.impact(new, "text", act, date(2025, 4, 1), source=source, de="Art. 7, Anhang", fr="art. 7, annexe")
    fedlex.impact(new, "text", fedlex.act("2024/5", "Berichtigung", date(2024, 2, 1)), None, kind="6", fr="art. 9")
    fedlex.impact(new, "art_2", fedlex.act("2026/9", "Späte Änderung"), date(2090, 1, 1))
