"""GPU models, the geometry of nodes and racks, and which node is which."""
