"""Reads the values of items, and intents, from a message: by rules, or with an LLM."""
