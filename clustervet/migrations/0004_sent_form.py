from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clustervet', '0003_unscoped_manager'),
    ]

    operations = [
        migrations.CreateModel(
            name='SentForm',
            fields=[
                ('digest', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('browser', models.CharField(blank=True, db_index=True, max_length=64)),
                ('sealed_answer', models.TextField(blank=True)),
                ('expires_at', models.DateTimeField(db_index=True)),
            ],
        ),
    ]
