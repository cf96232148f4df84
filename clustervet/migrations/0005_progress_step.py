from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("clustervet", "0004_sent_form")]

    operations = [
        migrations.AddField(
            model_name="job",
            name="progress_step",
            field=models.CharField(blank=True, max_length=100),
        ),
    ]
