import random

import pandas as pd
import pytest

from clustervet.errors import InputError
from clustervet.intake.document import Document
from pricing.readers import quote_frame

HEADER = ["note", "date", "provider", "gpu", "term", "price", "currency", "kind", "checked_on"]
USUAL = [
    ["", "a"],
    ["2026-07-21", "21 Aug 2026", "03/04/2026", "25/03/2026"],
    ["Invented A", "invented a", "NA", '"Café, Inc"'],
    ["h100-sxm", "H100 SXM5", "H100"],
    ["0", "12", "1 year"],
    ["2.10", "2.1", "3.125", "", "0"],
    ["USD", "KRW"],
    ["", "spot"],
    ["", "2026-01-01"],
]
ODD = ["", " ", "# note", "$2", "€2", "1,5", "-1", '"', '"a\nb"', 'a"b', "03/25/2026", "\r", "\0"]


def table(draw, separator=","):
    rows = [separator.join(map(draw.choice, USUAL)) for _ in range(150)]
    return [separator.join(HEADER), *rows]


def outcome(read, path):
    try:
        frame, warnings = read(Document(path))
    except InputError as error:
        return str(error)
    cells = {name: [None if pd.isna(v) else v for v in frame[name]] for name in frame}
    return cells, warnings


@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\n")])
@pytest.mark.parametrize("title", [[], ["\ufeffJuly survey", ""]])
def test_a_regular_file_takes_the_fast_path_to_the_same_values(tmp_path, separator, end, title):
    path = tmp_path / "quotes.csv"
    path.write_bytes((end.join(title + table(random.Random(1), separator)) + end).encode())
    fast = outcome(quote_frame._by_spelling, path)
    assert fast == outcome(quote_frame._by_row, path)
    assert len(fast[0]["line"]) == 150


def test_a_damaged_file_gives_the_same_values_or_the_same_error(tmp_path):
    path, refused = tmp_path / "quotes.csv", 0
    for seed in range(80):
        draw = random.Random(seed)
        lines, cells = table(draw), list(map(draw.choice, USUAL))
        cells[draw.randrange(len(cells))] = draw.choice(ODD)
        odd = [cells] * 6 + [cells[:6], [*cells, "x"], [], HEADER, ["Prices exclude all tax"]]
        lines.insert(draw.randrange(100, 152), ",".join(draw.choice(odd)))
        path.write_bytes("\n".join(lines).encode())
        checked = outcome(quote_frame._by_row, path)
        assert outcome(quote_frame.read_frame, path) == checked, seed
        refused += isinstance(checked, str)
    assert 10 < refused < 70
