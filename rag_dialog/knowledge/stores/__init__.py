"""What the stores in a folder and in PostgreSQL have in common."""
