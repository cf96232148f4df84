"""Turns a table of quotes into index values, with no loop over its rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clustervet.money import Money
from clustervet.provenance import Source
from pricing.indices.exchange import conversion
from pricing.indices.series import MINIMUM_PROVIDERS, Exclusion, IndexPoint
from pricing.quotes import INDEX_CURRENCY, PriceBasis, PriceKind
from pricing.staleness import CONFIRMED_WITHIN_DAYS
from pricing.terms import ExchangeRate

#: Hyperscalers list at up to four times the middle. An 8-GPU node's price, typed as one GPU's,
#: is at eight.
_IMPLAUSIBLE_FACTOR = 7
_PLAUSIBLE_USD = (0.02, 200.0)
#: Two providers cannot show which of them is wrong.
_PEERS = 3

_PRODUCT = ["gpu_model", "term_months", "kind", "invented"]
_DEFAULTS: dict[str, Any] = {
    "kind": PriceKind.FIRM.value,
    "basis": PriceBasis.UNSTATED.value,
    "currency": INDEX_CURRENCY,
    "invented": False,
}
_REASONS = list(Exclusion)
_Codes = NDArray[np.int64]


@dataclass(frozen=True)
class Indices:
    points: tuple[IndexPoint, ...]
    #: The reason for each quote left out, by its label in the frame.
    excluded: dict[int, Exclusion]


def compute_indices(
    quotes: pd.DataFrame, *, rates: Sequence[ExchangeRate] = (), sources: Sequence[Source] = ()
) -> Indices:
    """Every series in `quotes`, in order of GPU, term, kind and month.

    Its columns are dated, provider, gpu_model, term_months and price, and optionally currency,
    kind, basis, region, checked_on, invented, file (a position in `sources`) and repeated (true
    for a row that repeats one which is not in the frame).
    """
    if quotes.empty:
        return Indices((), {})
    days = _days(quotes["dated"])
    series, keys = _series(quotes, days)
    provider = _codes(quotes, "provider")[0]
    usd = _in_dollars(quotes, days, rates)
    reasons = _screen(quotes, usd, days, series, provider)

    votes = _votes(usd, series, provider, reasons < 0)
    outlying = _outlying(usd, series, votes) & (reasons < 0)
    if outlying.any():
        reasons[outlying] = _REASONS.index(Exclusion.IMPLAUSIBLE)
        votes = _votes(usd, series, provider, reasons < 0)

    kept = reasons < 0
    keys["quotes"] = np.bincount(series[kept], minlength=len(keys))
    keys["excluded"] = np.bincount(series[~kept], minlength=len(keys))
    bases = _values_by_series(quotes, "basis", series, kept)
    files = _values_by_series(quotes, "file", series, kept) if sources else {}
    table = keys.join(_quartiles(votes, "usd")).join(_moves(votes, keys))
    points = tuple(
        _point(row, bases.get(row["index"], []), [sources[n] for n in files.get(row["index"], [])])
        for row in table.sort_values([*_PRODUCT, "month"]).reset_index().to_dict("records")
    )
    left_out = zip(quotes.index[~kept].tolist(), reasons[~kept].tolist(), strict=True)
    return Indices(points, {label: _REASONS[reason] for label, reason in left_out})


def _codes(quotes: pd.DataFrame, column: str) -> tuple[_Codes, NDArray[Any]]:
    if column not in quotes:
        return np.zeros(len(quotes), np.int64), np.array([_DEFAULTS.get(column)])
    cells = quotes[column]
    if isinstance(cells.dtype, pd.CategoricalDtype) and not cells.hasnans:
        return np.asarray(cells.cat.codes, np.int64), np.asarray(cells.cat.categories)
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    return codes.astype(np.int64, copy=False), np.asarray(values)


def _days(column: "pd.Series[Any]") -> NDArray[np.datetime64]:
    dated = column.astype("category").cat
    days = pd.to_datetime(np.asarray(dated.categories)).to_numpy().astype("datetime64[D]")
    # A missing date has the code -1.
    return np.append(days, np.datetime64("NaT", "D"))[dated.codes.to_numpy()]


def _series(quotes: pd.DataFrame, days: NDArray[np.datetime64]) -> tuple[_Codes, pd.DataFrame]:
    """Number each row's series and month, and list what the numbers stand for."""
    parts = {column: _codes(quotes, column) for column in _PRODUCT}
    calendar = np.arange(days.min(), days.max() + 1).astype("datetime64[M]").astype(np.int64)
    months, month_of_day = np.unique(calendar, return_inverse=True)
    parts["month"] = month_of_day[(days - days.min()).astype(np.int64)], months
    shape = [len(values) for _, values in parts.values()]
    flat = np.zeros(len(quotes), np.int64)
    for codes, values in parts.values():
        if len(values) > 1:
            flat *= len(values)
            flat += codes
    series, found = pd.factorize(flat)
    positions = zip(parts.items(), np.unravel_index(found, shape), strict=True)
    return series, pd.DataFrame({name: values[at] for (name, (_, values)), at in positions})


def _in_dollars(
    quotes: pd.DataFrame, days: NDArray[np.datetime64], rates: Sequence[ExchangeRate]
) -> NDArray[np.float64]:
    usd = quotes["price"].to_numpy(np.float64, copy=True, na_value=np.nan)
    codes, currencies = _codes(quotes, "currency")
    for code, currency in enumerate(currencies):
        if currency == INDEX_CURRENCY:
            continue
        rows = codes == code
        pair = [rate for rate in rates if {rate.base, rate.quote} == {currency, INDEX_CURRENCY}]
        distinct, day_of_row = np.unique(days[rows], return_inverse=True)
        found = (conversion(currency, INDEX_CURRENCY, pair, day) for day in distinct.tolist())
        usd[rows] *= np.array([float(rate[0]) if rate else np.nan for rate in found])[day_of_row]
    return usd


def _screen(
    quotes: pd.DataFrame,
    usd: NDArray[np.float64],
    days: NDArray[np.datetime64],
    series: _Codes,
    provider: _Codes,
) -> _Codes:
    """Each row's first reason to be left out, as a position in `_REASONS`, or -1."""
    price = quotes["price"].to_numpy(np.float64, na_value=np.nan)
    faults = {Exclusion.NO_PRICE: ~(price > 0), Exclusion.NO_RATE: np.isnan(usd)}
    if "checked_on" in quotes and quotes["checked_on"].notna().any():
        age = days - _days(quotes["checked_on"])
        faults[Exclusion.STALE] = age > np.timedelta64(CONFIRMED_WITHIN_DAYS, "D")
    faults[Exclusion.IMPLAUSIBLE] = (usd < _PLAUSIBLE_USD[0]) | (usd > _PLAUSIBLE_USD[1])
    if "file" in quotes and quotes["file"].min() < quotes["file"].max():
        # Exports overlap. Within one file, equal rows may be separate deals, so they all count.
        usable = ~np.logical_or.reduce(list(faults.values()))
        same = [series, provider, days, usd, usable]
        same += [_codes(quotes, column)[0] for column in ("region", "basis")]
        files = pd.Series(quotes["file"].to_numpy())
        first = files.groupby(same, sort=False, dropna=False).transform("min")
        faults[Exclusion.REPEATED] = (files != first).to_numpy()
    if "repeated" in quotes:
        faults[Exclusion.REPEATED] = quotes["repeated"].to_numpy() | faults.get(
            Exclusion.REPEATED, False
        )
    return np.select(list(faults.values()), [_REASONS.index(reason) for reason in faults], -1)


def _votes(
    usd: NDArray[np.float64], series: _Codes, provider: _Codes, kept: NDArray[np.bool_]
) -> pd.DataFrame:
    panel = int(provider.max()) + 1
    medians = pd.Series(usd[kept]).groupby((series * panel + provider)[kept], sort=False).median()
    voted_in, voter = np.divmod(medians.index.to_numpy(np.int64), panel)
    return pd.DataFrame({"series": voted_in, "provider": voter, "usd": medians.to_numpy()})


def _outlying(usd: NDArray[np.float64], series: _Codes, votes: pd.DataFrame) -> NDArray[np.bool_]:
    by_series = votes.groupby("series")["usd"]
    middle = by_series.median().where(by_series.size() >= _PEERS)
    ratio = usd / middle.reindex(range(series.max() + 1)).to_numpy(np.float64)[series]
    return np.asarray((ratio > _IMPLAUSIBLE_FACTOR) | (ratio < 1 / _IMPLAUSIBLE_FACTOR))


def _quartiles(votes: pd.DataFrame, column: str) -> pd.DataFrame:
    grouped = votes.groupby("series")[column]
    table = pd.DataFrame(
        {"p25": grouped.quantile(0.25), "median": grouped.median(), "p75": grouped.quantile(0.75)}
    )
    table["level"] = (table["p25"] + table["p75"]) / 2
    return table.where(grouped.size() >= MINIMUM_PROVIDERS, axis=0).assign(providers=grouped.size())


def _moves(votes: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    """The index of the providers present in a month and the one before, over their index then."""
    named = keys[[*_PRODUCT, "month"]].reset_index(names="series")
    steps = named.merge(
        named.assign(month=named["month"] + 1), on=[*_PRODUCT, "month"], suffixes=("", "_before")
    )
    earlier = votes.rename(columns={"series": "series_before", "usd": "usd_before"})
    matched = votes.merge(steps[["series", "series_before"]]).merge(earlier)
    now, before = _quartiles(matched, "usd"), _quartiles(matched, "usd_before")
    move = 100 * (now["level"] / before["level"] - 1)
    return pd.DataFrame({"move": move, "matched": now["providers"]})


def _values_by_series(
    quotes: pd.DataFrame, column: str, series: _Codes, kept: NDArray[np.bool_]
) -> dict[int, list[Any]]:
    codes, values = _codes(quotes, column)
    if len(values) == 1:
        return {
            number: [values[0]] for number in np.flatnonzero(np.bincount(series[kept])).tolist()
        }
    found = defaultdict(list)
    for pair in pd.unique((series * len(values) + codes)[kept]).tolist():
        found[pair // len(values)].append(values[pair % len(values)])
    return {number: sorted(members) for number, members in found.items()}


def _point(row: dict[Any, Any], bases: list[str], sources: list[Source]) -> IndexPoint:
    def price(column: str) -> Money | None:
        # Twelve places shed binary noise, so that an exact half rounds up on every machine.
        return None if pd.isna(row[column]) else Money.rate(round(row[column], 12), INDEX_CURRENCY)

    def count(column: str) -> int:
        return 0 if pd.isna(row[column]) else int(row[column])

    return IndexPoint(
        gpu_model=row["gpu_model"],
        term_months=int(row["term_months"]),
        month=f"{1970 + row['month'] // 12}-{row['month'] % 12 + 1:02}",
        kind=PriceKind(row["kind"]),
        providers=count("providers"),
        index=price("level"),
        p25=price("p25"),
        median=price("median"),
        p75=price("p75"),
        quotes=count("quotes"),
        excluded=count("excluded"),
        rests_on=tuple(basis for basis in PriceBasis if basis in bases),
        move_percent=None if pd.isna(row["move"]) else round(row["move"], 2) + 0.0,
        matched_providers=count("matched"),
        invented=bool(row["invented"]),
        sources=tuple(sources),
    )
