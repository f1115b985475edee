"""Reads the user's words into typed values. Nothing else reads them."""
