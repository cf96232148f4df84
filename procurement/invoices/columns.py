"""The headings under which invoices and accounting exports give each thing, best first."""

from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.tables import Column, Table, header_line, read_table
from procurement.invoices.net_amounts import Stage


def _column(name: str, aliases: str, *, required: bool = False) -> Column:
    return Column(name, tuple(aliases.split("|")), required=required, blanks=True, ranked=True)


_DESCRIPTION = _column(
    "description",
    "item description|memo description|sku description|details|item name|charge name|item|product"
    "|service|품목|품명|품목명|내역",
    required=True,
)
BESIDE = (
    _column("kind", "type|transaction type|category|product service|구분"),
    _column("status", "invoice status|상태"),
    _column("quantity", "qty|units|usage|usage quantity|usage amount|수량|품목수량|사용량"),
    _column("hours", "hrs|gpu hours|node hours|시간|사용 시간"),
    _column("gpus", "nodes|gpu count|node count"),
    _column("unit", "uom|unit of measure|usage unit|단위"),
    _column(
        "unit price",
        "unit amount|unit cost|item price|sales price|price|rate|item rate|hourly rate"
        "|price per hour|단가|품목단가",
    ),
    _column("tax", "tax amount|vat amount|vat|gst|sales tax|taxes|품목세액|세액|부가세"),
    _column("discount", "discount amount|discounts|disc|할인|할인액|할인금액"),
    _column("currency", "currency code|billing currency|ccy|통화"),
    _column(
        "first",
        "usage start date|service start date|service start|period start|period from|start date"
        "|date from|from|start|billing period start date|시작일",
    ),
    _column(
        "last",
        "usage end date|service end date|service end|period end|period to|end date|date to|to"
        "|until|end|billing period end date|종료일",
    ),
    _column("period", "service period|billing period|billing month|month|사용 기간|기간|청구월"),
    _column(
        "invoice",
        "invoice number|invoice no|invoice id|document number|num|청구서 번호|청구 번호|승인번호",
    ),
    _column("invoice date", "issue date|issued on|issued|date|작성일자|발행일|청구일"),
)
_TOTALS = "total|line total|total amount|total price|합계|합계 금액"
#: Those that are surely before tax come first, and a line's own before its invoice's.
_AMOUNTS: tuple[tuple[Stage, str], ...] = (
    ("net", "품목공급가액"),
    ("net", "net|net amount|amount excl tax|amount excl vat|cost before tax|공급가액"),
    ("amount", "line amount|item total|charge amount"),
    ("net", "subtotal"),
    ("amount", "amount|cost|cost in billing currency|charge|extended price|금액|청구 금액"),
    ("total", _TOTALS),
)


def invoice_table(document: Document) -> tuple[Table, Stage]:
    """Its amounts are in the column `due`."""
    for stage, names in _AMOUNTS:
        # Named apart from every heading, as a column's own name would outrank a better alias.
        due = Column("due", _with_currencies(names.split("|")), blanks=True)
        if header_line(document, (_DESCRIPTION, due)):
            beside = BESIDE if stage == "total" else (*BESIDE, _column("whole", _TOTALS))
            return read_table(document, (_DESCRIPTION, due, *beside)), stage
    return read_table(document, (_DESCRIPTION, Column("amount"))), "amount"


def _with_currencies(names: list[str]) -> tuple[str, ...]:
    """As in "Amount USD"."""
    return (*names, *(f"{name} {code}" for name in names for code in cells.CURRENCY_CODES))
