"""Finds the sections that a message may be answered from. Nothing else searches."""
