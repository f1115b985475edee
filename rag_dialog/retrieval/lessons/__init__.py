"""How an owner's lessons change what a search found."""
