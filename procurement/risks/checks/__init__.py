"""The risk rules by subject: each with its wording, above the check that raises it."""
