#!/usr/bin/env python
from clustervet.cli import main

if __name__ == "__main__":
    main()
