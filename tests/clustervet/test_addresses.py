from urllib.parse import quote

import pytest
from kombu import Connection
from redis.connection import parse_url

from clustervet.operations.addresses import database_settings, mail_settings, redis_url
from tests.support import clustervet

PASSWORDS = ["pa#ss", "12#34", "12/34", "pa?ss=1", "p@ss/w:rd", "[a b+c]", "100%sure", "비밀#"]


@pytest.mark.parametrize("write", [str, quote])
@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_is_read_as_typed_or_encoded(password, write):
    mail = mail_settings(f"smtp+tls://vet@example.org:{write(password)}@mail.invalid")
    names = ("HOST_USER", "HOST_PASSWORD", "HOST", "PORT")
    assert [mail[f"EMAIL_{n}"] for n in names] == ["vet@example.org", password, "mail.invalid", 587]
    database = database_settings(f"postgres://vet:{write(password)}@db.invalid/vet?sslmode=require")
    assert [database[n] for n in ("PASSWORD", "HOST", "NAME")] == [password, "db.invalid", "vet"]
    url = redis_url(f"rediss://:{write(password)}@redis.invalid/0")
    assert parse_url(url)["password"] == Connection(url).password == password


@pytest.mark.parametrize(
    ("url", "host", "name"),
    [
        ("sqlite:////srv/a@b/db.sqlite3", "", "/srv/a@b/db.sqlite3"),
        ("postgres://db.invalid:5432/vet?user=a@b", "db.invalid", "vet"),
        ("postgres://vet:secret@db.invalid/vet?application_name=a@b", "db.invalid", "vet"),
        ("postgres://vet:secret@%2Frun%2Fpostgresql/vet", "/run/postgresql", "vet"),
    ],
)
def test_an_at_sign_elsewhere_is_no_password(url, host, name):
    database = database_settings(url)
    assert (database["HOST"].replace("%2F", "/"), database["NAME"]) == (host, name)


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("EMAIL_URL", "smtp+tls://vet:hunter2"),
        ("EMAIL_URL", "vet:hunter2@127.0.0.1"),
        ("DATABASE_URL", "//vet:hunter2@127.0.0.1/vet"),
        ("DATABASE_URL", "postgres://vet:hunter2/vet"),
        ("REDIS_URL", "redis://:hunter2"),
        ("REDIS_URL", "rediss://:hunter2@127.0.0.1?ssl_cert_reqs=yes"),
    ],
)
def test_a_bad_address_is_named_and_never_printed(tmp_path, variable, url):
    run = clustervet("check", home=tmp_path, **{variable: url})
    assert run.returncode == 2
    assert run.stderr.startswith(f"Error: {variable} cannot be read")
    assert "hunter2" not in run.stdout + run.stderr
