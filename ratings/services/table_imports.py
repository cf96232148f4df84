"""Adds and updates shared providers, clusters and facts. An empty cell clears its field."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db import models, transaction

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError, Problem
from clustervet.files.exports import unguarded
from clustervet.i18n.messages import Message, msg, verbatim
from clustervet.intake.document import Document
from clustervet.intake.tables import Column, Table, read_table, trimmed
from ratings.models import Cluster, Provider, ProviderAlias
from ratings.services.contradictions import restate_contradictions
from ratings.services.fact_imports import FACT_COLUMNS, FactImport
from ratings.services.facts import lock_facts
from ratings.services.history import signed
from ratings.services.import_plans import (
    Edit,
    ImportPlan,
    RowChange,
    no_provider,
    plan_of,
    repeated,
    shown,
)
from ratings.services.providers import (
    invented_fault,
    is_recast,
    name_key,
    name_taken,
    recast_provider,
    shared_names,
)
from ratings.services.ratings import queue_rescore

TableKind = Literal["providers", "clusters", "facts"]

_MAX_ROWS = 20_000


def _optional(name: str, *aliases: str) -> Column:
    return Column(name, aliases, required=False)


COLUMNS: dict[TableKind, tuple[Column, ...]] = {
    "providers": (
        Column("provider", ("name", "provider name", "company", "공급사", "업체")),
        _optional("aliases", "alias", "별칭"),
        _optional("kind", "type"),
        _optional("hq_country", "home country", "country", "국가"),
        _optional("website", "url", "웹사이트"),
        _optional("invented"),
        _optional("source", "출처"),
        _optional("note", "notes", "비고"),
    ),
    "clusters": (
        Column("provider", ("provider name", "company", "공급사", "업체")),
        Column("cluster", ("name", "cluster name", "클러스터")),
        _optional("site"),
        _optional("region", "지역", "리전"),
        _optional("gpu_model", "gpu", "GPU 모델"),
        _optional("nodes", "node count", "노드 수"),
        _optional("form"),
        _optional("gpus_per_node"),
        _optional("fabric"),
        _optional("fabric_gbit_per_gpu", "fabric Gbit/s per GPU"),
        _optional("scheduler"),
    ),
    "facts": FACT_COLUMNS,
}
_TELLTALES = (_optional("cluster", "gpu_model", "클러스터"), _optional("fact", "value", "값"))
_NOT_FIELDS = {"provider", "cluster", "aliases"}


def plan_import(kind: TableKind, document: Document) -> ImportPlan:
    """The dry run: what importing would do, with nothing written."""
    return _work(kind, document).plan


@transaction.atomic
def import_table(
    kind: TableKind, document: Document, *, user: User | None = None, reviewed: str | None = None
) -> ImportPlan:
    """Every row or none. `reviewed` is the fingerprint of the dry run that the user saw."""
    if kind == "facts":
        lock_facts()
    work = _work(kind, document)
    if reviewed not in (None, work.plan.fingerprint):
        raise InputError(
            msg("import.changed", "The catalogue changed after the dry run. Check the file again.")
        )
    reason = f"Imported from {document.name}"
    for alias in work.dropped:
        signed(alias, user, reason).delete()
    for record in work.records:
        stored = record.pk is not None
        recast = isinstance(record, Provider) and is_recast(record)
        signed(record, user, reason).save()
        if recast:
            recast_provider.send(Provider, provider=record, reason=reason, user=user)
        if stored and isinstance(record, Cluster):
            restate_contradictions(record)
        if isinstance(record, Cluster) and record.ratings.exists():
            queue_rescore(record, user=user)
    plan = work.plan
    if plan.changes:
        detail = f"{document.name}: {kind}, {plan.added:,} added and {plan.changed:,} changed"
        log_activity(user, "uploaded", None, detail)
    return plan


def _work(kind: TableKind, document: Document) -> "_Import | FactImport":
    table = _read(kind, document)
    return FactImport(table) if kind == "facts" else _Import(kind, table)


class _Import:
    """Checks every row against the catalogue, and holds the records to save, in order."""

    def __init__(self, kind: TableKind, table: Table) -> None:
        self.records: list[Any] = []
        self.dropped: list[ProviderAlias] = []
        self._problems: list[Problem] = []
        self._table = table
        self._providers = shared_names()
        self._clusters = {
            (cluster.provider_id, name_key(cluster.name)): cluster
            for cluster in Cluster.objects.owned_by(None).select_related("provider")
        }
        self._first_rows: dict[int, int] = {}
        model = Provider if kind == "providers" else Cluster
        given = [column.name for column in COLUMNS[kind] if table.has(column.name)]
        columns = {name: values for name in given if (values := self._column(model, name))}
        changes = []
        for row in range(len(table)):
            cells = {name: values[row] for name, values in columns.items()}
            record = self._provider(cells) if kind == "providers" else self._cluster(row, cells)
            if record and (change := self._change(row, record, cells)):
                changes.append(change)
        if self._problems:
            raise InputError.of(self._problems)
        self.plan = plan_of(table, changes)

    def _column(self, model: Any, name: str) -> Sequence[Any]:
        try:
            return _parser(self._table, model, name)(name)
        except InputError as error:
            self._problems += error.problems
            return []

    def _refuse(self, row: int, column: str, cause: Message) -> None:
        self._problems += self._table.refusal(row, column, cause).problems

    def _provider(self, cells: dict[str, Any]) -> Provider | None:
        if not (name := cells.get("provider")):
            return None
        return self._providers.setdefault(name_key(name), Provider(name=name))

    def _cluster(self, row: int, cells: dict[str, Any]) -> Cluster | None:
        if not (cells.get("provider") and cells.get("cluster")):
            return None
        provider = self._providers.get(name_key(cells["provider"]))
        if provider is None:
            self._refuse(row, "provider", no_provider(cells["provider"]))
            return None
        new = Cluster(provider=provider, name=cells["cluster"])
        return self._clusters.setdefault((provider.pk, name_key(new.name)), new)

    def _change(self, row: int, record: Any, cells: dict[str, Any]) -> RowChange | None:
        named_by = "cluster" if "cluster" in cells else "provider"
        if (first := self._first_rows.setdefault(id(record), row)) != row:
            self._refuse(row, named_by, repeated(self._table.lines[first], record))
            return None
        new, edits = record.pk is None, []
        if new:
            self._set(row, named_by, record, "name", record.name)
        for name in (name for name in cells if name not in _NOT_FIELDS):
            field = record._meta.get_field(name)
            value = field.get_default() if cells[name] in (None, "") else cells[name]
            if value != _as_in_a_cell(field, getattr(record, name)):
                edits.append(self._set(row, name, record, name, value))
        if cells.get("invented") and (fault := invented_fault(record)):
            self._refuse(row, "invented", fault)
        if new or edits:
            self.records.append(record)
        if "aliases" in cells:
            edits += self._aliases(row, record, cells["aliases"], named=cells["provider"])
        change = RowChange(self._table.lines[row], str(record), new, tuple(edits))
        return change if new or edits else None

    def _set(self, row: int, column: str, record: Any, name: str, value: object) -> Edit:
        field, before = record._meta.get_field(name), shown(record, name) if record.pk else ""
        try:
            setattr(record, name, field.clean(value, record))
        except ValidationError as error:
            self._refuse(row, column, verbatim(" ".join(error.messages)))
        return Edit(str(field.verbose_name), before, shown(record, name))

    def _aliases(self, row: int, provider: Any, cell: str, *, named: str) -> list[Edit]:
        """The cell lists them all. One that `named` the row stays, to find it next time too."""
        held = list(provider.aliases.all()) if provider.pk else []
        # An alias on record may itself hold a semicolon.
        whole = [alias.name for alias in held if ";" in alias.name and alias.name in cell]
        for name in whole:
            cell = cell.replace(name, "")
        names = list(filter(None, map(str.strip, cell.split(";"))))
        listed = set(map(name_key, [*names, *whole]))
        if name_key(named) != name_key(provider.name):
            listed.add(name_key(named))
        dropped = [alias for alias in held if name_key(alias.name) not in listed]
        self.dropped += dropped
        edits = [Edit("alias", alias.name, "") for alias in dropped]
        for name in names:
            holder = self._providers.get(name_key(name))
            if holder is None and not _has_alias(provider, name):
                self._providers[name_key(name)] = provider
                self.records.append(alias := ProviderAlias(provider=provider))
                edits.append(self._set(row, "aliases", alias, "name", name))
            elif holder is not provider and not _has_alias(provider, name):
                self._refuse(row, "aliases", name_taken(name, holder))
        return edits


def _read(kind: TableKind, document: Document) -> Table:
    telltales = _TELLTALES if kind == "providers" else ()
    table = read_table(document, COLUMNS[kind] + telltales)
    if telltales and table.has("fact"):
        raise document.refusal(
            msg("import.facts", "this is a table of facts; import it on the facts' page")
        )
    if telltales and table.has("cluster"):
        raise document.refusal(
            msg("import.clusters", "this is a table of clusters; import it on the clusters' page")
        )
    if not 0 < len(table) <= _MAX_ROWS:
        raise document.refusal(
            msg("import.rows", "the table should have from 1 to {limit:,} rows", limit=_MAX_ROWS)
        )
    return table


def _parser(table: Table, model: Any, name: str) -> Callable[[str], Sequence[Any]]:
    field: Any = None if name in _NOT_FIELDS else model._meta.get_field(name)
    if field and field.choices:
        meanings = {word: value for value, label in field.choices for word in (value, label)}
        return lambda column: table.choices(column, meanings, expected=list(dict(field.choices)))
    if field and field.null:
        return table.integers
    if name == "invented":
        return table.booleans
    read = table.paragraphs if isinstance(field, models.TextField) else table.texts
    return lambda column: [_text(column, text) for text in read(column)]


def _text(column: str, text: str) -> str:
    text = unguarded(text.replace("\0", ""))
    if column == "website" and text and ":" not in text:
        return f"https://{text}"
    return text.upper() if column == "hq_country" else text


def _as_in_a_cell(field: Any, held: object) -> object:
    if not isinstance(held, str):
        return held
    return trimmed(held) if isinstance(field, models.TextField) else " ".join(held.split())


def _has_alias(provider: Provider, name: str) -> bool:
    held = provider.aliases.all() if provider.pk else ()
    return any(name_key(alias.name) == name_key(name) for alias in held)
