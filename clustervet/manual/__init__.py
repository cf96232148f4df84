"""The manual's reference tables, written from the parsers and the API's schema."""
