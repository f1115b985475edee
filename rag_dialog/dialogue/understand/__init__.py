"""Reads a message by its words: its parts, whom it is about, and moves that are not questions."""
