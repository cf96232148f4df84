from django.db import migrations, models

from ratings.models.catalogue import AsciiLower

_NAME, _SHARED = AsciiLower("name"), models.Q(owner=None)
_RULES = [
    ("cluster", "one_shared_cluster_per_name", ("provider", _NAME), _SHARED),
    ("provider", "one_shared_provider_per_name", (_NAME,), _SHARED),
    ("provider", "one_private_provider_per_name", ("owner", _NAME), None),
    ("provideralias", "alias_once", ("provider", _NAME), None),
]


class Migration(migrations.Migration):
    dependencies = [("ratings", "0009_suppliers")]

    operations = [
        operation
        for model, name, columns, condition in _RULES
        for operation in (
            migrations.RemoveConstraint(model, name),
            migrations.AddConstraint(
                model, models.UniqueConstraint(*columns, condition=condition, name=name)
            ),
        )
    ]
