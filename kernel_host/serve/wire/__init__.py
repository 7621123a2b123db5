"""OpenAI's two APIs as they look on the wire. The rest of the server sees only `Asked` and `Outcome`."""
