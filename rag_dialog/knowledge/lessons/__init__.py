"""What an owner has taught about single questions, and how an index keeps it."""
