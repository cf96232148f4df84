"""The analyst's pages for prices."""

from pricing.admin import feeds, indices, quotes

__all__ = ["feeds", "indices", "quotes"]
