"""Collects and confirms the values that a flow asks for."""
