"""Reads a file that has to hold prices, in whichever format."""

from pathlib import Path

from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from clustervet.intake.reading import Reading
from clustervet.intake.registry import read_file
from clustervet.messages import msg
from pricing.indices.series import Quote

_NOT_PRICES = msg(
    "quotes.not_prices",
    "this is not a table of quotes, which needs the columns date, provider, gpu, term_months "
    "and usd_per_gpu_hour",
)


def read_prices(path: Path, hints: Hints, *, name: str) -> Reading:
    try:
        readings = read_file(path, hints, name=name)
    except InputError as error:
        if error.problems[0].cause.code != "intake.unknown_format":
            raise
        readings = ()
    for reading in readings:
        if any(isinstance(record, Quote) for record in reading.records):
            return reading
    raise InputError(_NOT_PRICES, file=name)
