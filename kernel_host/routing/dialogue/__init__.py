"""Requests that lean on others: answers, follow-ups, and several in one. All use the one reader and judge."""
