"""What is known of the tools, from their schemas, their examples and the lessons."""
