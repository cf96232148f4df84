import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import pricing.models
import simple_history.models
from decimal import Decimal
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('clustervet', '0001_initial'),
        ('ratings', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='HistoricalPublishedIndex',
            fields=[
                ('id', models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name='ID')),
                ('publisher', models.CharField(max_length=200)),
                ('gpu_model', models.CharField(max_length=60, verbose_name='GPU')),
                ('term_months', models.PositiveSmallIntegerField(help_text='0 is on demand.', validators=[django.core.validators.MaxValueValidator(180)], verbose_name='term (months)')),
                ('month', models.DateField(help_text='Any day in the month that the figure is for.')),
                ('index_usd', models.DecimalField(decimal_places=4, max_digits=10, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='index (USD per GPU-hour)')),
                ('p25_usd', models.DecimalField(blank=True, decimal_places=4, max_digits=10, null=True, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='P25')),
                ('p75_usd', models.DecimalField(blank=True, decimal_places=4, max_digits=10, null=True, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='P75')),
                ('published_on', models.DateField()),
                ('credit', models.CharField(help_text='Shown wherever the figure is. Say so if it is second-hand.', max_length=300)),
                ('history_id', models.AutoField(primary_key=True, serialize=False)),
                ('history_date', models.DateTimeField(db_index=True)),
                ('history_change_reason', models.CharField(max_length=100, null=True)),
                ('history_type', models.CharField(choices=[('+', 'Created'), ('~', 'Changed'), ('-', 'Deleted')], max_length=1)),
                ('history_user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'historical published index',
                'verbose_name_plural': 'historical published indices',
                'ordering': ('-history_date', '-history_id'),
                'get_latest_by': ('history_date', 'history_id'),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name='HistoricalRate',
            fields=[
                ('id', models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name='ID')),
                ('base', models.CharField(max_length=3, validators=[pricing.models._currency], verbose_name='one unit of')),
                ('rate', models.DecimalField(decimal_places=10, max_digits=20, validators=[django.core.validators.MinValueValidator(Decimal('1E-10'))], verbose_name='costs')),
                ('quote', models.CharField(max_length=3, validators=[pricing.models._currency], verbose_name='units of')),
                ('dated', models.DateField(verbose_name='date')),
                ('source', models.CharField(help_text='Who published the rate.', max_length=200)),
                ('history_id', models.AutoField(primary_key=True, serialize=False)),
                ('history_date', models.DateTimeField(db_index=True)),
                ('history_change_reason', models.CharField(max_length=100, null=True)),
                ('history_type', models.CharField(choices=[('+', 'Created'), ('~', 'Changed'), ('-', 'Deleted')], max_length=1)),
                ('history_user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'historical exchange rate',
                'verbose_name_plural': 'historical exchange rates',
                'ordering': ('-history_date', '-history_id'),
                'get_latest_by': ('history_date', 'history_id'),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name='IndexValue',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('gpu_model', models.CharField(max_length=60, verbose_name='GPU')),
                ('term_months', models.PositiveSmallIntegerField(verbose_name='term (months)')),
                ('kind', models.CharField(choices=[('firm', 'Firm'), ('spot', 'Spot'), ('community', 'Community'), ('serverless', 'Serverless')], max_length=12)),
                ('invented', models.BooleanField(help_text='Made of example prices.')),
                ('month', models.CharField(max_length=7)),
                ('revision', models.PositiveIntegerField()),
                ('providers', models.PositiveIntegerField()),
                ('index_usd', models.DecimalField(decimal_places=4, max_digits=10, null=True, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='index')),
                ('p25_usd', models.DecimalField(decimal_places=4, max_digits=10, null=True, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='P25')),
                ('median_usd', models.DecimalField(decimal_places=4, max_digits=10, null=True, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='median')),
                ('p75_usd', models.DecimalField(decimal_places=4, max_digits=10, null=True, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='P75')),
                ('move_percent', models.FloatField(null=True, verbose_name='move (%)')),
                ('matched_providers', models.PositiveIntegerField(verbose_name='providers in both months')),
                ('quotes', models.PositiveIntegerField(verbose_name='quotes used')),
                ('excluded', models.PositiveIntegerField(verbose_name='quotes excluded')),
                ('rests_on', models.JSONField(default=list)),
                ('sources', models.JSONField(default=list)),
                ('credit', models.CharField(blank=True, max_length=300)),
                ('reason', models.CharField(max_length=400, verbose_name='reason for this revision')),
                ('computed_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='computed')),
                ('superseded_at', models.DateTimeField(null=True, verbose_name='superseded')),
            ],
            options={
                'ordering': ['-month', 'gpu_model', 'term_months', 'kind', 'invented', '-revision'],
                'constraints': [models.UniqueConstraint(fields=('gpu_model', 'term_months', 'kind', 'invented', 'month', 'revision'), name='one_index_value_per_revision')],
            },
        ),
        migrations.CreateModel(
            name='PriceImport',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('provider_name', models.CharField(blank=True, max_length=200, verbose_name='provider')),
                ('dated', models.DateField(null=True, verbose_name='latest date')),
                ('name', models.CharField(max_length=300)),
                ('format', models.CharField(max_length=40)),
                ('reader_version', models.PositiveSmallIntegerField()),
                ('providers_as_given', models.BooleanField(default=False, help_text='Its provider names were not matched with the catalogue.')),
                ('warnings', models.JSONField(blank=True, default=list)),
                ('imported_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='imported')),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='clustervet.storedfile')),
                ('imported_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'price file',
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='PriceFeed',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True)),
                ('format', models.CharField(choices=[('skypilot-catalog', 'SkyPilot catalogue'), ('gpurentalprices', 'gpurentalprices snapshot')], max_length=40)),
                ('url', models.CharField(help_text='The file itself. Redirects are not followed.', max_length=500, validators=[django.core.validators.URLValidator(['https', 'http'])], verbose_name='address')),
                ('provider_name', models.CharField(blank=True, help_text='Whose SkyPilot catalogue it is.', max_length=200, verbose_name='provider')),
                ('enabled', models.BooleanField(default=False, verbose_name='turned on')),
                ('etag', models.CharField(blank=True, max_length=200)),
                ('last_modified', models.CharField(blank=True, max_length=200)),
                ('tried_at', models.DateTimeField(null=True, verbose_name='last tried')),
                ('fetched_at', models.DateTimeField(null=True, verbose_name='last good fetch')),
                ('error', models.TextField(blank=True)),
                ('latest', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='pricing.priceimport', verbose_name='latest file')),
            ],
            options={
                'verbose_name': 'feed',
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='PriceQuote',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('line', models.PositiveIntegerField(null=True)),
                ('dated', models.DateField(verbose_name='date')),
                ('provider_name', models.CharField(max_length=200, verbose_name='provider as written')),
                ('gpu_name', models.CharField(max_length=200, verbose_name='GPU as written')),
                ('gpu_model', models.CharField(blank=True, max_length=60, verbose_name='GPU')),
                ('term_months', models.PositiveSmallIntegerField(verbose_name='term (months)')),
                ('kind', models.CharField(choices=[('firm', 'Firm'), ('spot', 'Spot'), ('community', 'Community'), ('serverless', 'Serverless')], max_length=12)),
                ('basis', models.CharField(choices=[('transaction', 'Transaction'), ('quote', 'Quote'), ('list', 'List price'), ('unstated', 'Not stated')], max_length=12)),
                ('price', models.DecimalField(decimal_places=6, max_digits=15, null=True, verbose_name='price per GPU-hour')),
                ('currency', models.CharField(max_length=3)),
                ('region', models.CharField(blank=True, max_length=200)),
                ('source', models.TextField(blank=True)),
                ('checked_on', models.DateField(null=True, verbose_name='last confirmed')),
                ('invented', models.BooleanField(default=False, help_text='An example, not a real price.')),
                ('excluded_because', models.CharField(blank=True, choices=[('no-price', 'No price above zero'), ('no-rate', 'No exchange rate to US dollars'), ('stale', 'Stale price'), ('implausible', 'Implausible price'), ('repeated', 'Repeats another quote')], max_length=12)),
                ('withdrawn_because', models.CharField(blank=True, max_length=300)),
                ('price_import', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='quotes', to='pricing.priceimport', verbose_name='file')),
                ('provider', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='quotes', to='ratings.provider')),
            ],
            options={
                'verbose_name': 'quote',
                'ordering': ['-dated', 'id'],
            },
        ),
        migrations.CreateModel(
            name='WaitingQuote',
            fields=[
            ],
            options={
                'verbose_name': 'name to resolve',
                'verbose_name_plural': 'names to resolve',
                'proxy': True,
                'indexes': [],
                'constraints': [],
            },
            bases=('pricing.pricequote',),
        ),
        migrations.CreateModel(
            name='PublishedIndex',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('publisher', models.CharField(max_length=200)),
                ('gpu_model', models.CharField(max_length=60, verbose_name='GPU')),
                ('term_months', models.PositiveSmallIntegerField(help_text='0 is on demand.', validators=[django.core.validators.MaxValueValidator(180)], verbose_name='term (months)')),
                ('month', models.DateField(help_text='Any day in the month that the figure is for.')),
                ('index_usd', models.DecimalField(decimal_places=4, max_digits=10, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='index (USD per GPU-hour)')),
                ('p25_usd', models.DecimalField(blank=True, decimal_places=4, max_digits=10, null=True, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='P25')),
                ('p75_usd', models.DecimalField(blank=True, decimal_places=4, max_digits=10, null=True, validators=[django.core.validators.MinValueValidator(Decimal('0.0001'))], verbose_name='P75')),
                ('published_on', models.DateField()),
                ('credit', models.CharField(help_text='Shown wherever the figure is. Say so if it is second-hand.', max_length=300)),
            ],
            options={
                'verbose_name_plural': 'published indices',
                'ordering': ['-month', 'publisher', 'gpu_model', 'term_months'],
                'constraints': [models.UniqueConstraint(fields=('publisher', 'gpu_model', 'term_months', 'month', 'published_on'), name='one_published_index_per_day')],
            },
        ),
        migrations.CreateModel(
            name='Rate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('base', models.CharField(max_length=3, validators=[pricing.models._currency], verbose_name='one unit of')),
                ('rate', models.DecimalField(decimal_places=10, max_digits=20, validators=[django.core.validators.MinValueValidator(Decimal('1E-10'))], verbose_name='costs')),
                ('quote', models.CharField(max_length=3, validators=[pricing.models._currency], verbose_name='units of')),
                ('dated', models.DateField(verbose_name='date')),
                ('source', models.CharField(help_text='Who published the rate.', max_length=200)),
            ],
            options={
                'verbose_name': 'exchange rate',
                'ordering': ['-dated', 'base', 'quote'],
                'constraints': [models.UniqueConstraint(fields=('base', 'quote', 'dated'), name='one_rate_per_day', violation_error_message='These currencies already have a rate for that day.')],
            },
        ),
        migrations.AddConstraint(
            model_name='priceimport',
            constraint=models.UniqueConstraint(fields=('file', 'provider_name', 'dated'), name='one_import_of_a_price_file'),
        ),
        migrations.AddIndex(
            model_name='pricequote',
            index=models.Index(fields=['gpu_model', 'dated'], name='pricing_pri_gpu_mod_751ebb_idx'),
        ),
        migrations.AddIndex(
            model_name='pricequote',
            index=models.Index(fields=['provider_name', 'gpu_name'], name='pricing_pri_provide_6ee897_idx'),
        ),
    ]
