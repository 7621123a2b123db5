"""A value is sent in the form that the schema or the examples ask for."""

import pytest

from tests.routing.catalogue import TEXT, made, router, tool

CODE = TEXT | {"description": "ISO language code"}


def only(name, description, properties, examples=(), **more):
    return router([tool(name, description, properties, list(properties), examples=examples, **more)])


@pytest.mark.parametrize(("said", "code"), [("Polish", "pl"), ("Hungarian", "hu"), ("pt-BR", "pt-BR"), ("sv", "sv")])
def test_a_language_is_sent_as_its_code(said, code):
    examples = [("the leaflet in French", {"language": "fr"}), ("get the leaflet in de", {"language": "de"})]
    leaflets = only("get_leaflet", "Get the leaflet", {"language": CODE}, examples)
    assert made(leaflets.decide(f"get the leaflet in {said}")) == ("get_leaflet", {"language": code})


def test_a_title_becomes_a_slug_as_in_the_examples():
    examples = [
        ('show the recipe "Pea Soup"', {"recipe": "pea-soup"}),
        ('get the recipe "Plum Tart"', {"recipe": "plum-tart"}),
        ("show the recipe rye-bread", {"recipe": "rye-bread"}),
    ]
    recipes = only("get_recipe", "Get a recipe", {"recipe": TEXT}, examples)
    assert made(recipes.decide('show the recipe "Cold Leek Pie"')) == ("get_recipe", {"recipe": "cold-leek-pie"})


def test_an_attribute_selector_keeps_its_brackets():
    examples = [("hover over #menu", {"selector": "#menu"}), ("hover over [role=tab]", {"selector": "[role=tab]"})]
    page = only("hover", "Hover over an element", {"selector": TEXT}, examples)
    assert made(page.decide("hover over [name=city]")) == ("hover", {"selector": "[name=city]"})


def test_a_time_with_seconds_keeps_its_half_of_the_day():
    examples = [("set an alarm for 7 am", {"when": "7 am"}), ("alarm at 6:15 pm", {"when": "6:15 pm"})]
    alarms = only("set_alarm", "Set an alarm", {"when": TEXT}, examples, reads=False)
    assert made(alarms.decide("set an alarm for 9:04:38 pm")) == ("set_alarm", {"when": "9:04:38 pm"})


def test_a_date_takes_the_format_that_the_tool_s_description_gives():
    dates = only("set_date", "Sets the date (YYYY-MM-DD) of the post", {"date": TEXT}, reads=False)
    assert dates.decide("set the date to today").best.arguments == {"date": "2027-03-10"}
