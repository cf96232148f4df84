from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ratings', '0013_new_names'),
    ]

    operations = [
        migrations.AddField(
            model_name='event',
            name='rack',
            field=models.TextField(blank=True, default=''),
        ),
    ]
