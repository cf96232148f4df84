from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clustervet', '0007_renewal_alerts'),
    ]

    operations = [
        migrations.AddField(
            model_name='user',
            name='monitor_alerts',
            field=models.BooleanField(default=True, verbose_name='a monitored contract needs attention'),
        ),
        migrations.AlterField(
            model_name='alert',
            name='topic',
            field=models.CharField(choices=[('tier_alerts', 'Tier'), ('dossier_alerts', 'Dossier'), ('claim_alerts', 'Claim'), ('renewal_alerts', 'Renewal'), ('monitor_alerts', 'Monitor')], max_length=20),
        ),
    ]
