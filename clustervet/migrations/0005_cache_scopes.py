from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("clustervet", "0004_sent_form")]

    operations = [
        migrations.AddField("cacheversion", "scope", models.BigIntegerField(db_default=0)),
    ]
