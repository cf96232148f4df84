"""The spellings that a date field takes, laid out as Django looks for them."""
