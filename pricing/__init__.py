"""Price indices, goodput and total cost.

Only the names that docs/python.md lists are public. Every other module and name is internal.
"""
