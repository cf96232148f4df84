"""Habits shared by every API resource."""
