from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("clustervet", "0001_initial")]

    operations = [
        migrations.RenameModel("KeyedRequest", "IdempotencyKey"),
        migrations.RenameModel("PageMark", "CacheVersion"),
        migrations.RenameField("CacheVersion", "mark", "number"),
    ]
