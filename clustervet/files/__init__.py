"""Stored files, durable writes, exports, PDF and TOML."""
