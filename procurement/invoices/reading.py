"""Reads invoices from a file: a table of lines, or a FOCUS export."""

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from procurement.invoices import focus, table
from procurement.invoices.files import Given, ReadInvoice

_NOT_TABLES = {
    b"%PDF": msg(
        "invoice.pdf",
        "a PDF is not read; ask for the invoice as CSV or XLSX, or enter it by hand",
    ),
    b"PAR1": msg("invoice.parquet", "Parquet is not read; export it as CSV"),
    b"\xd0\xcf\x11\xe0": msg(
        "invoice.xls", "this old or locked workbook is not read; save it as XLSX"
    ),
}


def read_invoices(document: Document, given: Given) -> list[ReadInvoice]:
    """A file may hold several, told apart by their numbers."""
    if cause := _NOT_TABLES.get(document.opening[:4]):
        raise document.refusal(cause)
    read = focus.read if focus.is_export(document) else table.read
    invoices = read(document, given)
    if not invoices:
        raise document.refusal(msg("invoice.no_lines", "the table has no line with an amount"))
    return invoices
