"""How large a file may be."""

MAX_FILE_BYTES = 2_000_000_000
