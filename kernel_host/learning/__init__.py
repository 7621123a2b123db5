"""What the router is taught beyond a tool's own description: a user's lessons, and examples that a model wrote."""
