"""The four risks of a bid: SLA, capacity, financing and security."""
