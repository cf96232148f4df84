from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("clustervet", "0005_progress_step")]

    operations = [
        migrations.AddField("cacheversion", "scope", models.BigIntegerField(db_default=0)),
    ]
