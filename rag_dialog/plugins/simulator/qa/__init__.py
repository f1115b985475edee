"""A user who asks about a knowledge base."""
