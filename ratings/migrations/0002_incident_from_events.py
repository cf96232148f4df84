from django.db import migrations, models


def mark_logged_incidents(apps, schema_editor):
    """0.1.0 told a log's incident from a reported one by an event of its file citing its line."""
    events = apps.get_model("ratings", "Event")._base_manager.order_by()
    incidents = apps.get_model("ratings", "Incident")._base_manager.order_by()
    for file in list(events.values_list("evidence_id", flat=True).distinct()):
        cited = events.filter(evidence_id=file).values_list("lines", flat=True)
        lines = {line for each in cited.iterator() for line in each}
        rows = incidents.filter(evidence_id=file).values_list("pk", "line")
        logged = [pk for pk, line in rows if line in lines]
        for first in range(0, len(logged), 500):
            incidents.filter(pk__in=logged[first : first + 500]).update(from_events=True)


class Migration(migrations.Migration):
    dependencies = [("ratings", "0001_initial")]

    operations = [
        migrations.AddField("incident", "from_events", models.BooleanField(default=False)),
        migrations.RunPython(mark_logged_incidents, migrations.RunPython.noop),
    ]
