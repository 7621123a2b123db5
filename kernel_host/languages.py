"""The languages in which requests can be typed. Each has a file in `routing/language/`."""

LANGUAGES = {"en": "English", "de": "German", "fr": "French", "it": "Italian", "es": "Spanish"}
