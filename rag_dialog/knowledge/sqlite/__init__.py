"""The store that lives in a folder: a SQLite file, and the search indexes derived from it."""
