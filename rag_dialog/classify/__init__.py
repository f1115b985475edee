"""Matches a text to labelled example phrases, by meaning and by words."""
