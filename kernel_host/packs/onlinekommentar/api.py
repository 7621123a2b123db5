"""Onlinekommentar's API. Replies are checked against their documented shape, and only a UUID enters a URL's path."""

import re
from collections.abc import Mapping
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from kernel_host import ToolError
from kernel_host.packs._http import fetch_json, url_setting
from kernel_host.packs._prose import tidy

SERVICE = "Onlinekommentar"
BASE_URL = "https://onlinekommentar.ch/api"
LICENCE = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"

Reply = TypeVar("Reply", bound=BaseModel)
Text = Annotated[str, BeforeValidator(lambda value: tidy(str(value or "")))]


class Person(BaseModel):
    name: Text = ""


class Act(BaseModel):
    id: Text = ""
    title: Text = ""


class Commentary(BaseModel):
    id: Text
    title: Text = ""
    date: Text = ""
    authors: list[Person] | None = None
    editors: list[Person] | None = None
    legislative_act: Act | None = None
    html_link: Text = ""
    pdf_link: Text = ""
    suggested_citation_long: Text = ""
    legal_text: str | None = None
    content: str | None = None

    def byline(self) -> str:
        return f"{self.title}, by {names(self.authors) or 'unnamed authors'}" + f" ({self.date})" * bool(self.date)


class Position(BaseModel):
    last_page: int = 1
    total: int = 0


class Listing(BaseModel):
    data: list[Commentary]
    meta: Position = Position()


class Single(BaseModel):
    data: Commentary


def names(people: list[Person] | None) -> str:
    return ", ".join(person.name for person in people or [] if person.name)


def checked_id(text: str, what: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", identifier := text.strip().lower()):
        raise ToolError(f"The id of {what} is a UUID, as search_commentaries shows it; a title or number is not one.")
    return identifier


async def get(path: str, shape: type[Reply], params: Mapping[str, str] | None = None) -> Reply:
    reply = await fetch_json(SERVICE, url_setting("base_url", BASE_URL, path), params=params)
    try:
        return shape.model_validate(reply)
    except ValidationError:
        raise ToolError(f"{SERVICE} sent a reply that is not in the expected form. Try again later.") from None
