from django.db import migrations


def keep_letters(apps, schema_editor):
    """A claim's history names the PDF of each earlier draft."""
    claims, history, letters, statements, files = (
        apps.get_model(*name.split("."))._base_manager
        for name in (
            "procurement.Claim",
            "procurement.HistoricalClaim",
            "procurement.ClaimLetter",
            "procurement.Statement",
            "clustervet.StoredFile",
        )
    )
    for claim in claims.order_by("pk"):
        earlier = history.filter(contract_id=claim.contract_id, month=claim.month)
        drafts = earlier.order_by("history_id").values_list("statement", "pdf", "history_date")
        for statement, pdf, at in [*drafts, (claim.statement_id, claim.pdf_id, claim.created_at)]:
            if statements.filter(pk=statement).exists() and files.filter(pk=pdf).exists():
                letters.get_or_create(
                    claim=claim, pdf_id=pdf, defaults={"statement_id": statement, "issued_at": at}
                )


class Migration(migrations.Migration):
    dependencies = [("procurement", "0005_mended_contracts")]

    operations = [migrations.RunPython(keep_letters, migrations.RunPython.noop)]
