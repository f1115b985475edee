"""Decides what a turn does, from what was understood and what was found."""
