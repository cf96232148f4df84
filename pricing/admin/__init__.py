"""The analyst's pages for prices."""

from pricing.admin import indices, quotes

__all__ = ["indices", "quotes"]
