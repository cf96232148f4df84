"""Price indices, goodput and total cost."""
