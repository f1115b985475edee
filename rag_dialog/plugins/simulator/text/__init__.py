"""The same user in words, against a real bot."""
