"""One-page PDFs that stand in for the reports a bid cites."""

from ratings.examples.profile import Document, Profile

_NOTICE = "INVENTED EXAMPLE. Neither this company nor the author of this document exists."
ATTESTATION = Document(
    "soc2-report.pdf",
    "SOC 2 Type II report",
    ("Auditor: Owl Example Assurance", "Period: twelve months", "Opinion: unqualified"),
)
PENETRATION_TEST = Document(
    "penetration-test.pdf",
    "Penetration test",
    (
        "Tester: Fox Example Security",
        "From one tenant we could reach no other tenant's nodes, fabric, storage or dashboards.",
        "No management controller was reachable, and no container could be escaped.",
    ),
)
HANDBOOK = Document(
    "service-handbook.pdf",
    "Service handbook",
    ("Stands for the provider's description of its operations, monitoring and support.",),
)
OFFER = Document("offer.pdf", "Offer", ("Stands for the provider's signed offer.",))


def document_pdf(profile: Profile, document: Document) -> bytes:
    """Written directly, so that its bytes and hash do not change with a library's version."""
    lines = [(11, _NOTICE), (18, document.title), (13, profile.provider)]
    lines += [(11, line) for line in document.lines]
    shown = "".join(f"/F1 {size} Tf ({_escaped(text)}) Tj 0 -28 Td\n" for size, text in lines)
    stream = f"BT 60 770 Td\n{shown}ET"
    objects = (
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R "
        "/Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    )
    # The NUL makes git treat the file as binary, and so leave its line ends alone.
    body = "%PDF-1.4\n%\xe2\xe3\xcf\xd3\x00\n"
    index = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n"
    return f"{body}{index}{trailer}%%EOF\n".encode("cp1252", "replace")


def _escaped(text: str) -> str:
    return text.replace("\\", r"\\").replace("(", r"\(").replace(")", r"\)")
