"""Providers, clusters, evidence and tiers."""
