"""The sentences of the risk rules, apart from the facts that carry figures."""
