"""Checks that what an LLM has written is what its sources say."""
