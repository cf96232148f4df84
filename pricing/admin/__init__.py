"""The analyst's pages for prices."""

from pricing.admin import feeds, indices, price_files, quotes

__all__ = ["feeds", "indices", "price_files", "quotes"]
