"""The end of a contract: when to decide, and the brief to decide on."""
