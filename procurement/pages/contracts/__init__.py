"""The pages of a signed contract: its tranches, its months and its claims."""
