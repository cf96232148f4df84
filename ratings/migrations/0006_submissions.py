import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ratings', '0005_merge'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name='evidence',
            name='shared_evidence_once',
        ),
        migrations.RemoveConstraint(
            model_name='evidence',
            name='private_evidence_once',
        ),
        migrations.AddField(
            model_name='evidence',
            name='moved_to',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='ratings.evidence'),
        ),
        migrations.AddField(
            model_name='evidence',
            name='occasion',
            field=models.JSONField(blank=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name='evidence',
            name='set_aside_by',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='removed by'),
        ),
        migrations.AddField(
            model_name='evidence',
            name='set_aside_with_upload',
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name='upload',
            name='moved_to',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='ratings.upload'),
        ),
        migrations.AddField(
            model_name='upload',
            name='set_aside_at',
            field=models.DateTimeField(blank=True, null=True, verbose_name='removed'),
        ),
        migrations.AddField(
            model_name='upload',
            name='set_aside_by',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='removed by'),
        ),
        migrations.AddField(
            model_name='upload',
            name='set_aside_reason',
            field=models.TextField(blank=True, verbose_name='why it was removed'),
        ),
        migrations.AlterField(
            model_name='evidence',
            name='set_aside_at',
            field=models.DateTimeField(blank=True, null=True, verbose_name='removed'),
        ),
        migrations.AlterField(
            model_name='evidence',
            name='set_aside_reason',
            field=models.TextField(blank=True, verbose_name='why it was removed'),
        ),
    ]
