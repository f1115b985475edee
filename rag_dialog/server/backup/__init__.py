"""Copies the stores of bots into one file while they are served, and back out of it."""
