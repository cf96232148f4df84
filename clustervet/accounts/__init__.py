"""Organisations, users, roles and who may see what."""
