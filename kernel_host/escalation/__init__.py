"""Everything that talks to a chat model. The OpenAI connector loads only when the first request is sent."""
