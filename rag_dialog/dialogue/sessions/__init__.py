"""Where conversations are kept: in memory, in SQLite or in PostgreSQL."""
