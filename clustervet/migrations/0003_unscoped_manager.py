import django.db.models.manager
from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('clustervet', '0002_plain_names'),
    ]

    operations = [
        migrations.AlterModelManagers(
            name='activity',
            managers=[
                ('unscoped', django.db.models.manager.Manager()),
            ],
        ),
        migrations.AlterModelManagers(
            name='alert',
            managers=[
                ('unscoped', django.db.models.manager.Manager()),
            ],
        ),
        migrations.AlterModelManagers(
            name='invitation',
            managers=[
                ('unscoped', django.db.models.manager.Manager()),
            ],
        ),
        migrations.AlterModelManagers(
            name='job',
            managers=[
                ('unscoped', django.db.models.manager.Manager()),
            ],
        ),
    ]
