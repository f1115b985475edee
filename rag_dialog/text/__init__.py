"""Reads Chinese and English: clauses, negation, numbers and dates. The words are in TOML files."""
