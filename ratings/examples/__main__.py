"""`python -m ratings.examples` writes the example tender's evidence and quotes again."""

from clustervet.paths import FIXTURES
from ratings.examples.bidders import tender_files

if __name__ == "__main__":
    for name, content in tender_files().items():
        path = FIXTURES / "example-tender" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
