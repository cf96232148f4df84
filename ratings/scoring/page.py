"""A method as a page to read, for the docs and the site."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clustervet.i18n.messages import Message, msg, verbatim
from ratings.hardware.gpus import gpu_name
from ratings.readers.metrics import describe
from ratings.scoring.expected import RackBandwidth
from ratings.scoring.method import Criterion, Method, wording
from ratings.scoring.performance import collective_label
from ratings.scoring.rule_texts import applies_text, decided_by
from ratings.scoring.scorecard import stage_label, tier_label
from ratings.scoring.tiers import medal_cutoffs


@dataclass(frozen=True, kw_only=True)
class Row:
    cells: tuple[Message, ...]
    #: The id of the row's criterion, which also suits an anchor.
    id: str = ""
    #: A shell command that belongs with the row.
    command: str = ""


@dataclass(frozen=True, kw_only=True)
class Section:
    id: str
    title: Message
    paragraphs: tuple[Message, ...] = ()
    headings: tuple[Message, ...]
    rows: tuple[Row, ...]


@dataclass(frozen=True, kw_only=True)
class MethodPage:
    title: Message
    paragraphs: tuple[Message, ...]
    sections: tuple[Section, ...]


_NONE = msg("page.none", "Not set")
_SOURCE = msg("page.source", "Source")
_CRITERION = msg("page.criterion", "Criterion")


def method_page(method: Method) -> MethodPage:
    return MethodPage(
        title=msg("page.title", "Rating method {version}", version=method.version),
        paragraphs=(
            msg(
                "page.credit",
                "The categories follow the topics of SemiAnalysis's ClusterMAX. The weights and "
                "tiers are ClusterVet's own, and are not ClusterMAX ratings.",
            ),
            msg(
                "page.reading",
                "A criterion earns its whole weight when met, and half when partly met. Where it "
                "lists several tests, one is enough, and the worst result supplied counts.",
            ),
        ),
        sections=(
            _tiers(method),
            _vetoes(method),
            *_categories(method),
            _procedures(method),
            _expected(method),
            *_minimum_versions(method),
        ),
    )


def _tiers(method: Method) -> Section:
    cutoffs = method.cutoffs
    return Section(
        id="tiers",
        title=msg("page.tiers", "Tiers"),
        paragraphs=(
            msg(
                "page.unmedalled",
                "A veto makes a cluster underperforming. Otherwise it is unavailable until it has "
                "been tested and evidence covers {coverage:g}% of the weight. Without a medal, it "
                "gets a ribbon for {ribbon:g}% of the known weight, and is underperforming below.",
                coverage=cutoffs.coverage,
                ribbon=cutoffs.ribbon,
            ),
            msg(
                "page.gates",
                "A medal needs a security attestation, a test or independent report for each veto "
                "check, and a test and {stage:g}% of the weight in each test stage.",
                stage=cutoffs.stage,
            ),
        ),
        headings=(msg("page.medal", "Medal"), msg("page.proven", "Least proven score")),
        rows=tuple(
            Row(cells=(tier_label(tier), _number(cutoff)))
            for tier, cutoff in medal_cutoffs(method).items()
        ),
    )


def _vetoes(method: Method) -> Section:
    return Section(
        id="vetoes",
        title=msg("page.vetoes", "Vetoes"),
        headings=(_CRITERION, msg("page.veto", "Veto")),
        rows=tuple(
            Row(cells=(_title(each), wording(f"veto.{each.id}", each.veto)))
            for each in method.criteria
            if each.veto
        ),
    )


def _categories(method: Method) -> Iterator[Section]:
    for category in method.categories:
        yield Section(
            id=f"category-{category.id}",
            title=wording(f"category.{category.id}", category.title),
            headings=(
                _CRITERION,
                msg("page.stage", "Stage"),
                msg("page.weight", "Weight"),
                msg("page.applies", "Applies to"),
                msg("page.why", "Why"),
                msg("page.decided_by", "Decided by"),
                msg("page.valid", "Valid for (days)"),
            ),
            rows=tuple(
                Row(
                    id=each.id,
                    cells=(
                        _title(each),
                        stage_label(each.stage),
                        _number(each.weight),
                        applies_text(each.applies),
                        wording(f"reason.{each.id}", each.reason),
                        decided_by(each),
                        _number(method.valid_days(each)),
                    ),
                )
                for each in method.criteria
                if each.category == category.id
            ),
        )


def _procedures(method: Method) -> Section:
    return Section(
        id="procedures",
        title=msg("page.procedures", "Collecting the evidence"),
        headings=(
            msg("page.evidence", "Evidence"),
            msg("page.how", "How"),
        ),
        rows=tuple(
            Row(
                cells=(
                    wording(f"procedure.{each.id}", each.title),
                    wording(f"procedure.{each.id}.how", each.how),
                ),
                command=each.command,
            )
            for each in method.procedures
        ),
    )


def _expected(method: Method) -> Section:
    expected = method.expected
    domains = {gpu: row for row in expected.domains for gpu in row.gpus}
    speeds = {gpu: row for row in expected.speeds for gpu in row.gpus}

    def row(gpu: str) -> Row:
        domain, speed = domains.get(gpu), speeds.get(gpu)
        return Row(
            cells=(
                verbatim(gpu_name(gpu)),
                _number(domain.gb_per_s if domain else None),
                verbatim(domain.source) if domain else _NONE,
                _number(speed.matmul_tflops if speed else None),
                verbatim(speed.source) if speed else _NONE,
                _number(speed.host_link_gb_per_s if speed else None),
            )
        )

    return Section(
        id="expected",
        title=msg("page.expected", "Expected performance"),
        paragraphs=(
            msg(
                "page.fabric",
                "Between nodes, a collective should reach {percent:g}% of the line rate "
                "({source}). A test that has no reference figure stays unknown.",
                percent=expected.fabric_percent,
                source=expected.fabric_source,
            ),
            *map(_across_racks, expected.racks),
        ),
        headings=(
            msg("page.gpu", "GPU"),
            msg("page.domain", "All-reduce in a node or rack (GB/s)"),
            _SOURCE,
            msg("page.matmul", "Best BF16 matrix multiplication (TFLOPS)"),
            _SOURCE,
            msg("page.host_link", "PCIe link (GB/s)"),
        ),
        rows=tuple(map(row, {**domains, **speeds})),
    )


def _across_racks(row: RackBandwidth) -> Message:
    figures = [
        msg("page.on_racks", "{figure:g} GB/s on {racks} racks", figure=figure, racks=racks)
        for racks, figure in row.measured
    ]
    return msg(
        "page.racks",
        "{collective} across racks of {gpus}: {figures} ({source}).",
        collective=collective_label(row.collective),
        gpus=list(map(gpu_name, row.gpus)),
        figures=figures,
        source=row.source,
    )


def _minimum_versions(method: Method) -> Iterator[Section]:
    for table in method.minimum_versions:
        yield Section(
            id=f"versions-{table.as_of}",
            title=msg("page.versions", "Minimum versions from {day}", day=table.as_of),
            paragraphs=(msg("page.versions.source", "Taken from {source}.", source=table.source),),
            headings=(msg("page.component", "Component"), msg("page.minimums", "Minimums")),
            rows=tuple(
                Row(
                    cells=(
                        describe(f"audit.version.{component}"),
                        verbatim(", ".join(dict.fromkeys(branches.values()))),
                    )
                )
                for component, branches in table.components.items()
            ),
        )


def _title(criterion: Criterion) -> Message:
    return criterion.heading


def _number(value: float | None) -> Message:
    return _NONE if value is None else msg("page.number", "{value:,g}", value=value)


def as_markdown(page: MethodPage) -> str:
    blocks = [
        f"# {page.title}",
        "<!-- Written from the method file by: clustervet method page > docs/method.md -->",
        *map(_escaped, page.paragraphs),
    ]
    for section in page.sections:
        lines = [_line(map(_escaped, section.headings)), "|---" * len(section.headings) + "|"]
        lines += (_line(_cells(row)) for row in section.rows)
        blocks += [f"## {section.title}", *map(_escaped, section.paragraphs), "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def _cells(row: Row) -> list[str]:
    cells = list(map(_escaped, row.cells))
    if row.id:
        cells[0] += f" (`{row.id}`)"
    if row.command:
        cells[-1] += " `{}`".format(" ".join(row.command.split()).replace("|", "\\|"))
    return cells


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escaped(text: Message) -> str:
    return re.sub(r"[\\|<*`\[]", r"\\\g<0>", " ".join(str(text).split()))
