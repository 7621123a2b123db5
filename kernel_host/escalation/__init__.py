"""Everything that talks to a chat model. The OpenAI libraries load only when the first request is sent."""
