"""The sizes past which the router does less, or nothing."""

MAX_REQUEST_CHARS = 100_000
"""A longer request is refused."""
MAX_LOCAL_CHARS = 2_000
"""A longer request goes to the chat model, and only its start is used to pick the tools on offer."""
MAX_LOCAL_WORDS = 120
MAX_PARTS = 8
"""Calls in one request."""
MAX_DESCRIPTION_CHARS = 1_000
MAX_EXAMPLE_CHARS = 1_000
MAX_SLOTS = 60
MAX_CHOICES = 300
MAX_TEMPLATES = 20_000
"""Generated examples in all. Past it, each tool gets fewer, but never under four."""
MAX_VOTERS = 1_600
"""Words of one tool's examples that vote on arguments. Past it, those that weigh least make room."""
