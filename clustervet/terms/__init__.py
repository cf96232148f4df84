"""Declares a term once, on its dataclass field, and lists what has been declared."""
