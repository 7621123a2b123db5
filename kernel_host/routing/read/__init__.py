"""Which word of a request is which argument of one tool, and its value in the form that the schema wants."""
