"""What every ClusterVet app stands on.

Only the names that docs/python.md lists are public. Every other module and name is internal.
"""

__version__ = "0.1.0"
