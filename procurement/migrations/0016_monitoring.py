import django.db.models.deletion
import django.db.models.manager
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('procurement', '0015_invoices_and_renewal'),
    ]

    operations = [
        migrations.CreateModel(
            name='Monitor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token_key', models.CharField(blank=True, max_length=16)),
                ('token_digest', models.CharField(blank=True, db_index=True, max_length=64)),
                ('address', models.TextField(blank=True)),
                ('credentials_file', models.TextField(blank=True)),
                ('match', models.TextField(blank=True)),
                ('step_seconds', models.PositiveSmallIntegerField(default=300)),
                ('connected_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('data_until', models.DateTimeField(blank=True, null=True)),
                ('problem', models.CharField(blank=True, max_length=20)),
                ('nodes', models.JSONField(blank=True, default=list)),
                ('done', models.JSONField(blank=True, default=list)),
                ('next_check_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('contract', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='monitor', to='procurement.contract')),
            ],
            options={
                'abstract': False,
            },
            managers=[
                ('unscoped', django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name='CollectedDay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('start', models.DateTimeField()),
                ('until', models.DateTimeField()),
                ('received_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('draft', models.BinaryField(blank=True, default=b'')),
                ('records', models.JSONField(blank=True, default=dict)),
                ('evidence_ids', models.JSONField(blank=True, default=list)),
                ('monitor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='days', to='procurement.monitor')),
            ],
            options={
                'ordering': ['day'],
                'constraints': [models.UniqueConstraint(fields=('monitor', 'day'), name='day_once')],
            },
            managers=[
                ('unscoped', django.db.models.manager.Manager()),
            ],
        ),
    ]
