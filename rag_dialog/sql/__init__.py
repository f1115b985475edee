"""Connections and transactions, for the stores of knowledge and of conversations."""
