"""`kernel-host serve`: an HTTP server that speaks OpenAI's API. Start reading at `app.py`."""
