"""Finds a place by name. A region or country that the user gave is always honoured, or the search fails."""

import re

from pydantic import BaseModel

from kernel_host import ToolError
from kernel_host.packs._text import folded
from kernel_host.packs.weather.service import ask

MAX_LOCATION_CHARS = 200
CANDIDATES = 100  # the most that the geocoder gives
SUGGESTIONS = 3
# Short forms that people put after a city; the geocoder's replies spell them out.
SHORT_FORMS = dict(
    pair.split("=")
    for pair in """
    uk=gb britain=gb greatbritain=gb usa=us america=us uae=ae holland=nl turkey=tr czechrepublic=cz
    al=alabama ak=alaska az=arizona ar=arkansas ca=california co=colorado ct=connecticut de=delaware
    dc=districtofcolumbia fl=florida ga=georgia hi=hawaii id=idaho il=illinois in=indiana ia=iowa ks=kansas
    ky=kentucky la=louisiana me=maine md=maryland ma=massachusetts mi=michigan mn=minnesota ms=mississippi
    mo=missouri mt=montana ne=nebraska nv=nevada nh=newhampshire nj=newjersey nm=newmexico ny=newyork
    nc=northcarolina nd=northdakota oh=ohio ok=oklahoma or=oregon pa=pennsylvania ri=rhodeisland sc=southcarolina
    sd=southdakota tn=tennessee tx=texas ut=utah vt=vermont va=virginia wa=washington wv=westvirginia wi=wisconsin
    wy=wyoming ab=alberta bc=britishcolumbia on=ontario qc=quebec nsw=newsouthwales
    mb=manitoba nb=newbrunswick nl=newfoundlandandlabrador ns=novascotia pe=princeedwardisland sk=saskatchewan
    qld=queensland vic=victoria tas=tasmania
    """.split()
)
NICKNAMES = {
    "nyc": "New York, NY", "ny": "New York, NY", "newyorkcity": "New York, NY", "la": "Los Angeles, CA",
    "sf": "San Francisco, CA", "dc": "Washington, DC", "vegas": "Las Vegas, NV", "philly": "Philadelphia, PA",
}  # fmt: skip
# The geocoder would find a village for many of these.
NO_PLACE = re.compile(
    r"(?:(?:over|around|near|at|right) )?(?:t?here|me|home|outside|nearby|local(?:ly)?|where i (?:am|live))"
    r"|(?:my|our|this|the|current)(?: current)? (?:area|city|town|location|place|region|neighbou?rhood)"
)


class Place(BaseModel):
    name: str
    latitude: float
    longitude: float
    feature_code: str | None = None
    country: str | None = None
    country_code: str | None = None
    admin1: str | None = None
    admin2: str | None = None

    def lies_in(self, qualifiers: list[str], *, counties: bool) -> bool:
        names = (self.country, self.country_code, self.admin1, self.admin2 if counties else None)
        areas = {_area(name) for name in names if name}
        return all(area in areas or SHORT_FORMS.get(area) in areas for area in map(_area, qualifiers))

    def label(self, *, region: bool) -> str:
        parts = (self.name, self.admin1 if region else None, self.country)
        return ", ".join(dict.fromkeys(filter(None, parts)))


class _Matches(BaseModel):
    results: list[Place] = []


async def find(location: str) -> tuple[Place, str]:
    """The geocoder's best match that fits, and a name that tells it from its namesakes."""
    if len(location) > MAX_LOCATION_CHARS:
        raise ToolError(f"The place's name is too long: the limit is {MAX_LOCATION_CHARS} characters.")
    if NO_PLACE.fullmatch(location.strip().lower()):
        raise ToolError('The weather pack does not know where you are. Name a place: "weather in Lyon".')
    for name, *qualifiers in _readings(NICKNAMES.get(folded(location), location)):
        places = (await ask("geocoding_url", {"name": name, "count": CANDIDATES}, _Matches)).results
        # Counties come second, or "Springfield, Ohio" could be found in an Ohio County of another state.
        for counties in (False, True):
            if place := next((place for place in places if place.lies_in(qualifiers, counties=counties)), None):
                namesakes = sum((other.name, other.country) == (place.name, place.country) for other in places)
                in_doubt = namesakes > 1 and place.feature_code != "PPLC"  # PPLC is a capital
                return place, place.label(region=in_doubt or place is not places[0])
        if places:
            others = "; ".join(place.label(region=True) for place in places[:SUGGESTIONS])
            raise ToolError(f"Found no {name} in {', '.join(qualifiers)}. Places of that name: {others}.")
    raise ToolError(f"Found no place called {location!r}. Check the spelling, or name a town nearby.")


def _readings(location: str) -> list[list[str]]:
    """Ways to split the text into a name and qualifiers. Without a comma, its last words may be one: "Paris Texas"."""
    parts = [" ".join(part.split()) for part in location.split(",") if part.strip()]
    if len(parts) != 1:
        return [parts] if parts else []
    words = parts[0].split()
    return [parts, *([" ".join(words[:-cut]), " ".join(words[-cut:])] for cut in (1, 2) if cut < len(words))]


def _area(name: str) -> str:
    return folded(name.lower().removeprefix("the "))
