from django.db import migrations


def name_suppliers(apps, schema_editor):
    """A member of the organisation uploaded it. What a command loaded stays the provider's."""
    for name in ("Evidence", "Upload"):
        rows = apps.get_model("ratings", name)._base_manager
        for row in rows.exclude(owner=None).exclude(uploaded_by=None).only("hints").iterator():
            rows.filter(pk=row.pk).update(hints={"supplied_by": "buyer", **row.hints})


class Migration(migrations.Migration):
    dependencies = [("ratings", "0008_removed_questionnaires")]

    operations = [migrations.RunPython(name_suppliers, migrations.RunPython.noop)]
