"""Follows whom a conversation is about."""
