"""Finds the rows of a table that a message asks for, by their values."""
