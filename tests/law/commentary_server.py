"""A stand-in for Onlinekommentar on 127.0.0.1, built from its documented behaviour. All content is invented."""

from uuid import UUID

from tests.packs.support import Response, Service

PER_PAGE = 50
ACT = {"id": str(UUID(int=999)), "title": "Datenschutzgesetz"}
CONTENT = (
    '<h2>I. Zweck</h2><p id="p1"><span class="paragraph-nr">1</span>20 Jahre gilt die Norm.'
    '<footnote data-content="Muster, N 3.">Muster, <em>N 3</em>.</footnote> Sie schützt.</p>'
    '<p id="p2"><span class="paragraph-nr">2 </span>Es gilt:'
    '<footnote data-content="Nur im &lt;em&gt;Attribut&lt;/em&gt;.">'
    "</footnote></p><ol><li><p>erstens</p></li><li>zweitens</li></ol>"
)


class Onlinekommentar(Service):
    def __init__(self):
        super().__init__(self.answer)
        self.base_url = f"{self.url}/api"
        self.items = []
        self.on_18 = self.add("Art. 18 DSG", date="2023-08-01", content=CONTENT, legal_text="<p><sup>1</sup> Norm.</p>")
        self.add("Art. 19 DSG", content="<p>Anders als Art. 18 DSG, und anders als art. 18 LPD.</p>")
        self.add("Art. 18 LPD", language="fr")
        self.add("Art. 18 FADP", language="en")

    def add(self, title, **fields):
        key = str(UUID(int=len(self.items) + 1))
        item = {
            "id": key,
            "title": title,
            "date": "2024-01-01",
            "language": "de",
            "authors": [{"id": "a", "name": "Test Author"}],
            "editors": [{"id": "e", "name": "Test Editor"}],
            "legislative_act": ACT,
            "html_link": f"https://onlinekommentar.ch/de/kommentare/{len(self.items) + 1}",
            "pdf_link": None,
            "suggested_citation_long": f"Test Author, Kommentierung zu {title}",
            "legal_text": None,
            "content": None,
        }
        self.items.append(item | fields)
        return key

    def answer(self, request):
        if request.path != "/api/commentaries":
            found = [item for item in self.items if request.path == f"/api/commentaries/{item['id']}"]
            return {"data": found[0]} if found else Response({"message": "Not found"}, 404)
        query = request.query
        hits = [
            {name: value for name, value in item.items() if name not in ("content", "legal_text")}
            for item in self.items
            if item["language"] == query.get("language", "en")
            and query.get("search", "").lower() in f"{item['title']} {item['content']}".lower()
            and query.get("legislative_act") in (None, (item["legislative_act"] or {}).get("id"))
        ]
        sort = query.get("sort", "-date")
        hits.sort(key=lambda hit: hit[sort.lstrip("-")] or "", reverse=sort.startswith("-"))
        page = int(query.get("page", 1))
        return {
            "data": hits[(page - 1) * PER_PAGE : page * PER_PAGE],
            "links": {"next": f"{self.base_url}/commentaries?page={page + 1}"},
            "meta": {"current_page": page, "last_page": max(1, -(-len(hits) // PER_PAGE)), "total": len(hits)},
        }
