"""The store in PostgreSQL. It is searched there, so a process holds nothing but caches."""
