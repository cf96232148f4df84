"""Evidence for invented clusters, written in the layouts of the real tools."""
