from django.db import migrations, models

_PRICES = "per_gpu_hour", "per_node_month", "total"


def record_entered_need(apps, schema_editor):
    """From the tender's history, as it stood when each price was first entered."""
    revisions = apps.get_model("procurement", "ContractTerms")._base_manager
    history = apps.get_model("procurement", "HistoricalTender")._base_manager
    last = {}
    for revision in revisions.select_related("bid__tender").order_by("number"):
        tender = revision.bid.tender
        versions = history.filter(id=tender.pk).order_by("history_date", "history_id")
        then = versions.filter(history_date__lte=revision.created_at).last() or versions.first()
        need = (then or tender).stored_terms["need"]
        price = [revision.stored_terms["price"].get(key) for key in _PRICES]
        if revision.bid_id in last and last[revision.bid_id][0] == price:
            need = last[revision.bid_id][1]
        last[revision.bid_id] = price, need
        revisions.filter(pk=revision.pk).update(
            entered_gpus=need["gpus"], entered_term_months=need["term_months"]
        )


class Migration(migrations.Migration):
    dependencies = [("procurement", "0010_rulings")]

    operations = [
        migrations.RemoveConstraint(model_name="award", name="one_award_stands"),
        migrations.AddField(
            model_name="award",
            name="gpus",
            field=models.PositiveIntegerField(
                blank=True, help_text="Its part of a split award.", null=True, verbose_name="GPUs"
            ),
        ),
        migrations.AddConstraint(
            model_name="award",
            constraint=models.UniqueConstraint(
                condition=models.Q(("withdrawn_at", None)), fields=("bid",), name="one_award_a_bid"
            ),
        ),
        *(
            migrations.AddField(
                model_name="contractterms",
                name=name,
                field=models.PositiveIntegerField(default=0, editable=False),
                preserve_default=False,
            )
            for name in ("entered_gpus", "entered_term_months")
        ),
        migrations.RunPython(record_entered_need, migrations.RunPython.noop),
    ]
