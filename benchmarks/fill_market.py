"""Fills an empty installation: a few clusters' files are read, and the rest copy their rows."""

import tempfile
from dataclasses import replace
from datetime import timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from benchmarks.market import AS_OF, RESULTS_PER_CLUSTER
from clustervet.accounts.models import Role, User
from clustervet.jobs.models import Job
from clustervet.operations.installation import migrate
from pricing.services.quotes import import_quotes
from ratings import models
from ratings.examples.bidders import BIDDERS
from ratings.examples.evidence import example_files
from ratings.examples.profile import Profile, scatter
from ratings.services.evidence import add_evidence, read_evidence
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import publish
from ratings.services.rescoring import rescore_all

_SOUND, _POOR, _FAIR = BIDDERS[:3]
_PROFILES = (
    _SOUND,
    _POOR,
    _FAIR,
    replace(
        _SOUND,
        slug="rack",
        tested_nodes=36,
        cluster=replace(_SOUND.cluster, gpu_model="GB200", form="nvl72"),
    ),
    replace(
        _FAIR,
        slug="slow",
        bandwidth_percent=70,
        cluster=replace(_POOR.cluster, gpu_model="MI300X"),
    ),
)
_USD_PER_GPU_HOUR = {"H100 SXM": 2.6, "GB200": 5.5, "MI300X": 2.1}
_REGIONS = ("US", "Canada", "Germany", "Norway", "South Korea", "Japan")
_READINGS = (models.TestResult, models.Incident, models.Event, models.WatchedWindow)
_RETEST_DAYS = 20


def fill(providers: int, clusters: int) -> None:
    migrate()
    chance = Random("market")
    with transaction.atomic():
        analyst = User.objects.create_user("analyst", role=Role.ANALYST)
        User.objects.create_user("buyer", role=Role.BUYER)
        companies = models.Provider.unscoped.bulk_create(
            models.Provider(name=f"Invented Provider {n + 1:03}", kind="neocloud", invented=True)
            for n in range(providers)
        )
        made: list[models.Cluster] = []
        for number in range(clusters):
            profile = _PROFILES[number % len(_PROFILES)]
            cluster = models.Cluster(provider=companies[number % providers])
            cluster.describe(profile.cluster)
            cluster.name, cluster.region = f"Site {number + 1}", chance.choice(_REGIONS)
            cluster.nodes = 144 * chance.randint(1, 12)
            cluster.save()
            if number < len(_PROFILES):
                _read(cluster, profile)
            else:
                _copy(made[number % len(_PROFILES)], cluster, chance)
            _answer(cluster, chance)
            made.append(cluster)
        _quote(made, chance)
        rescore_all(as_of=AS_OF)
        _publish(made, analyst)
        Job.unscoped.all().delete()


def _publish(clusters: list[models.Cluster], analyst: User) -> None:
    """Ten in eleven. Publishing scores a cluster again, so the copies follow their originals."""
    cited = []
    for cluster in clusters[: len(_PROFILES)]:
        draft = cluster.ratings.get()
        rating = publish(draft, by=analyst, reviewed=draft.fingerprint)
        cited.append(list(rating.cited_evidence.values_list("name", flat=True)))
    for number, cluster in enumerate(clusters):
        if number >= len(_PROFILES) and number % 11:
            cluster.ratings.update(
                status=models.Rating.Status.PUBLISHED,
                published_at=timezone.now(),
                published_by=analyst,
            )
            files = cluster.evidence.filter(name__in=cited[number % len(_PROFILES)])
            cluster.ratings.only("cluster").get().cited_evidence.add(
                *files.values_list("pk", flat=True)
            )


def _read(cluster: models.Cluster, profile: Profile) -> None:
    """One full round of evidence, then earlier rounds of tests until there are enough results."""
    results = models.TestResult.unscoped.filter(evidence__cluster=cluster)
    for age in count():
        day = profile.tested_on - timedelta(days=_RETEST_DAYS * age)
        earlier = replace(
            profile, slug=f"{profile.slug}{age}", tested_on=day, operations=None, documents=()
        )
        for file in example_files(earlier if age else profile):
            if age and results.count() >= RESULTS_PER_CLUSTER:
                return
            name = f"{day}/{file.name}"
            receipt = add_evidence(
                cluster, file.content, name=name, hints=file.hints, received_on=day
            )
            read_evidence(receipt.evidence)


def _copy(original: models.Cluster, cluster: models.Cluster, chance: Random) -> None:
    """The copies' values are scattered, so they differ a little from the files that they cite."""
    files = list(original.evidence.order_by("pk"))
    originals = [file.pk for file in files]
    for file in files:
        file.pk, file.cluster, file.job = None, cluster, None
    models.Evidence.unscoped.bulk_create(files)
    factor = scatter(chance, 1, 4)
    with connection.cursor() as cursor:
        for model in _READINGS:
            pairs = zip(files, originals, strict=True)
            cursor.executemany(_copying(model, factor), [(file.pk, pk) for file, pk in pairs])


def _copying(model: Any, factor: float) -> str:
    table = model._meta.db_table
    names = [field.column for field in model._meta.concrete_fields if not field.primary_key]
    changed = {
        "evidence_id": "%s",
        "value": f"CASE WHEN value = round(value) THEN value ELSE value * {factor} END",
    }
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(changed.get(name, f'"{name}"') for name in names)
    return f"INSERT INTO {table} ({columns}) SELECT {values} FROM {table} WHERE evidence_id = %s"


def _answer(cluster: models.Cluster, chance: Random) -> None:
    document = cluster.evidence.filter(status=models.Evidence.Status.ATTACHMENT).first()
    answered, documented = chance.uniform(0.3, 1), chance.uniform(0.5, 1)
    models.Answer.unscoped.bulk_create(
        models.Answer(
            cluster=cluster,
            criterion=criterion.id,
            answer=chance.choices(("yes", "partly"), (9, 1))[0],
            dated=AS_OF - timedelta(days=chance.randrange(60)),
            document=document if chance.random() < documented else None,
            independent=True,
        )
        for criterion in rules_of(method_in_force()).criteria
        if chance.random() < answered
    )


def _quote(clusters: list[models.Cluster], chance: Random) -> None:
    rows = [
        f"{AS_OF - timedelta(days=30 * age + 5)},{cluster.provider},{cluster.gpu_model},{term},"
        f"{scatter(chance, _USD_PER_GPU_HOUR[cluster.gpu_model] * level, 15):.2f}"
        for cluster in clusters
        for age in range(6)
        for term, level in ((0, 1.25), (12, 1))
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "invented-quotes.csv"
        path.write_text("\n".join(["date,provider,gpu,term_months,usd_per_gpu_hour", *rows, ""]))
        import_quotes(path, name=path.name, invented=True)
