"""A bot and its knowledge, behind other libraries' interfaces. See docs/integrations.md."""
