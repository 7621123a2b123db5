"""English in, typed atoms out. Nothing here knows about any tool."""
