"""Puts a decision into words: the source's, or an LLM's."""
