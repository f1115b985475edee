"""Reinforcement learning against the simulated user."""
