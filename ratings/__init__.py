"""Providers, clusters, evidence and tiers.

Only the names that docs/python.md lists are public. Every other module and name is internal.
"""
