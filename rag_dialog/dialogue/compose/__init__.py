"""Has an LLM write answers and replies."""
