"""From text to words: typed values, numbers, dates, places and clauses. Nothing here knows a tool."""
