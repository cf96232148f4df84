"""The home page and the tender workspace."""
