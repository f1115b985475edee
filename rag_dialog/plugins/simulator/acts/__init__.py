"""Dialogues in acts and slots, between a simulated user and an agent."""
