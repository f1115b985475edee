"""Everything that changes what an index holds."""
