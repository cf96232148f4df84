from django.db import migrations, models

_UNMARKED = ("acceptancereport", "comparison", "statement")


class Migration(migrations.Migration):
    dependencies = [("procurement", "0001_initial")]

    operations = [
        migrations.RenameField("dossier", "outdated_at", "stale_since"),
        migrations.RenameField("dossier", "outdated_by", "stale_causes"),
        migrations.AlterField("statement", "withdrawn", models.BooleanField(default=False)),
        *(migrations.RemoveField(name, "fingerprint") for name in (*_UNMARKED, "dossier")),
        *(
            migrations.AddField(name, "withdrawn", models.BooleanField(default=False))
            for name in ("acceptancereport", "comparison", "dossier")
        ),
        *(
            migrations.AddField(name, column, field)
            for name in _UNMARKED
            for column, field in (
                ("grounds", models.JSONField(default=dict)),
                ("stale_since", models.DateTimeField("outdated since", null=True, blank=True)),
                ("stale_causes", models.JSONField(default=list, blank=True)),
            )
        ),
    ]
