"""What every ClusterVet app stands on."""

__version__ = "0.1.0"
