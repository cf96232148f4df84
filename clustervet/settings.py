"""Settings, all from the environment. With none set, ClusterVet runs embedded on loopback."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

import django_stubs_ext
import environ
from babel import Locale
from django.utils.translation import to_language

from clustervet import paths
from clustervet.operations.addresses import database_settings, mail_settings, redis_url
from clustervet.operations.home import prepare_home

django_stubs_ext.monkeypatch()
env = environ.Env()

CLUSTERVET_HOME = Path(env.str("CLUSTERVET_HOME", "") or "~/.clustervet").expanduser().resolve()
#: True while a standalone command runs in a throwaway home.
CLUSTERVET_SCRATCH = env.bool("_CLUSTERVET_SCRATCH", False)
#: Whether migrating also loads the shipped providers, their records and their prices.
CLUSTERVET_SHIPPED_CATALOGUE = env.bool("CLUSTERVET_SHIPPED_CATALOGUE", True)

_generated_key = prepare_home(CLUSTERVET_HOME)
SECRET_KEY = env.str("CLUSTERVET_SECRET_KEY", "") or _generated_key
DEBUG = env.bool("CLUSTERVET_DEBUG", False)
ALLOWED_HOSTS = env.list("CLUSTERVET_ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])

# Only behind a proxy that ends TLS and sets X-Forwarded-Proto itself.
if env.bool("CLUSTERVET_HTTPS", False):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "unfold",
    "unfold.contrib.simple_history",
    "django.contrib.admin",
    # Before `auth`, whose `createsuperuser` it replaces.
    "clustervet",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "simple_history",
    "ratings",
    "pricing",
    "procurement",
]

CSRF_FAILURE_VIEW = "clustervet.web.unsent.csrf_failure"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "clustervet.web.middleware.content_security_policy",
    "clustervet.api.middleware.api_answers",
    "clustervet.web.resending.send_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "clustervet.web.unsent.keep_unsent_forms",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "simple_history.middleware.HistoryRequestMiddleware",
    "clustervet.accounts.downloads.log_downloads",
]

ROOT_URLCONF = "clustervet.urls"
WSGI_APPLICATION = "clustervet.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [paths.TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "clustervet.web.pages.site_context",
            ],
            "libraries": {"report": "procurement.rendering.filters"},
        },
    },
]

_database: dict[str, Any]
if env.str("DATABASE_URL", ""):
    _database = database_settings(env.str("DATABASE_URL"))
    _database |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": CLUSTERVET_HOME / "db.sqlite3"}
if _database["ENGINE"].endswith("sqlite3"):
    # The site and the job runner write at once. Without these, half their writes hit a lock.
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL" + "; PRAGMA synchronous=OFF" * CLUSTERVET_SCRATCH,
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    }
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "clustervet.User"
AUTHENTICATION_BACKENDS = ["clustervet.accounts.backends.RoleBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
CLUSTERVET_PUBLIC_CATALOGUE = env.bool("CLUSTERVET_PUBLIC_CATALOGUE", False)
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
PASSWORD_RESET_TIMEOUT = 2 * 60 * 60

if CLUSTERVET_SCRATCH:
    # A throwaway home is never upgraded, so it need not even import the migrations.
    MIGRATION_MODULES = dict.fromkeys(name.rpartition(".")[2] for name in INSTALLED_APPS)
else:
    # Nobody signs in to a throwaway home, which starts sooner without these tables.
    INSTALLED_APPS.append("axes")
    MIDDLEWARE.append("axes.middleware.AxesMiddleware")
    AUTHENTICATION_BACKENDS.insert(0, "clustervet.accounts.lockout.LockoutBackend")
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# Not by address too: behind a proxy everyone shares one, and a guesser can change theirs.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_CALLABLE = "clustervet.accounts.lockout.locked_out"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

#: Where people reach the site, for links in e-mails.
CLUSTERVET_BASE_URL = env.str("CLUSTERVET_BASE_URL", "").rstrip("/")
DEFAULT_FROM_EMAIL = env.str("CLUSTERVET_EMAIL_FROM", "") or "ClusterVet <clustervet@localhost>"
EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
EMAIL_FILE_PATH = CLUSTERVET_HOME / "mail"
EMAIL_TIMEOUT = 15
if env.str("EMAIL_URL", ""):
    globals().update(mail_settings(env.str("EMAIL_URL")))

#: What the sign-in page calls the identity provider. Empty when there is none.
CLUSTERVET_OIDC_NAME = ""
if env.str("CLUSTERVET_OIDC_ISSUER", "") and not CLUSTERVET_SCRATCH:
    CLUSTERVET_OIDC_NAME = env.str("CLUSTERVET_OIDC_NAME", "") or "single sign-on"
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE.append("allauth.account.middleware.AccountMiddleware")
    ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https" if CLUSTERVET_BASE_URL.startswith("https:") else "http"
    SOCIALACCOUNT_ADAPTER = "clustervet.accounts.oidc.Adapter"
    _identity_provider = {
        "provider_id": "oidc",
        "name": CLUSTERVET_OIDC_NAME,
        "client_id": env.str("CLUSTERVET_OIDC_CLIENT_ID"),
        "secret": env.str("CLUSTERVET_OIDC_CLIENT_SECRET", ""),
        "settings": {
            "server_url": env.str("CLUSTERVET_OIDC_ISSUER").rstrip("/"),
            "oauth_pkce_enabled": True,
        },
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_identity_provider]}}

LANGUAGE_CODE = "en"
LOCALE_PATHS = [paths.LOCALE]
#: The languages of reports: English, and each that has a compiled catalogue.
_translated = sorted(path.parts[-3] for path in paths.LOCALE.glob("*/LC_MESSAGES/django.mo"))
LANGUAGES = [
    (to_language(code), str(Locale.parse(code).english_name)) for code in ["en", *_translated]
]
FORMAT_MODULE_PATH = "clustervet.formats"
TIME_ZONE = "UTC"
USE_TZ = True

# Stored files have no URL: views that check the owner serve them.
MEDIA_ROOT = CLUSTERVET_HOME / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
if env.str("CLUSTERVET_S3_BUCKET", ""):
    try:
        from botocore.config import Config
    except ImportError:
        raise SystemExit("CLUSTERVET_S3_BUCKET needs the s3 extra: pip install '.[s3]'") from None
    _endpoint = env.str("CLUSTERVET_S3_ENDPOINT", "") or None
    # Several other stores reject boto3's default checksums. AWS's locked buckets need them.
    _checksums = "when_required" if _endpoint else None
    _bucket = {
        "bucket_name": env.str("CLUSTERVET_S3_BUCKET"),
        "endpoint_url": _endpoint,
        # Larger files are spooled to disk as they are read.
        "max_memory_size": 10_000_000,
        # By default a silent server would hold a request for five minutes.
        "client_config": Config(
            connect_timeout=5,
            read_timeout=20,
            retries={"mode": "standard", "total_max_attempts": 3},
            request_checksum_calculation=os.getenv("AWS_REQUEST_CHECKSUM_CALCULATION", _checksums),
            response_checksum_validation=os.getenv("AWS_RESPONSE_CHECKSUM_VALIDATION", _checksums),
        ),
    }
    STORAGES = {
        "default": {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": _bucket},
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    }
STATIC_URL = "/static/"
STATICFILES_DIRS = [paths.ASSETS]
WHITENOISE_USE_FINDERS = True

#: Whether publishing a rating needs a different analyst's approval of the same draft.
CLUSTERVET_SECOND_ANALYST = env.bool("CLUSTERVET_SECOND_ANALYST", False)

REDIS_URL = redis_url(env.str("REDIS_URL", ""))
#: A running job renews its lease; one whose lease lapses is taken to have lost its worker.
CLUSTERVET_JOB_LEASE_SECONDS = env.int("CLUSTERVET_JOB_LEASE_SECONDS", 60)
CLUSTERVET_JOB_ATTEMPTS = 3
CLUSTERVET_JOB_TIME_LIMIT_SECONDS = env.int("CLUSTERVET_JOB_TIME_LIMIT_SECONDS", 30 * 60)
_sweep_seconds = env.int("CLUSTERVET_JOB_SWEEP_SECONDS", 30)
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "clustervet.sweep", "schedule": _sweep_seconds}}
CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_ACKS_LATE = True
# The sweep recovers lost work, so Redis need not track who holds a message. If it does, a job that
# outlasts a restart of Redis is acknowledged on the lost connection, which ends the worker.
CELERY_BROKER_TRANSPORT_OPTIONS = {"ack_emulation": False}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULE_FILENAME = str(CLUSTERVET_HOME / "beat-schedule")

#: For each token. 0 lifts a limit.
CLUSTERVET_API_REQUESTS_PER_MINUTE = env.int("CLUSTERVET_API_REQUESTS_PER_MINUTE", 30_000)
CLUSTERVET_API_CALCULATIONS_PER_MINUTE = env.int("CLUSTERVET_API_CALCULATIONS_PER_MINUTE", 1200)
_IN_MEMORY = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
_IN_REDIS = {
    "BACKEND": "django.core.cache.backends.redis.RedisCache",
    "LOCATION": REDIS_URL,
    "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
}
CACHES = {
    "default": _IN_MEMORY,
    "api-pages": _IN_MEMORY
    | {"LOCATION": "pages", "TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 1500}},
    "api-rates": _IN_REDIS
    if REDIS_URL
    else _IN_MEMORY | {"LOCATION": "rates", "OPTIONS": {"MAX_ENTRIES": 10_000}},
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "clustervet.accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "clustervet.api.lists.Pagination",
    "DEFAULT_FILTER_BACKENDS": [
        "clustervet.api.filters.Filters",
        "clustervet.api.filters.Search",
        "clustervet.api.lists.Ordering",
    ],
    "DEFAULT_SCHEMA_CLASS": "clustervet.api.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "clustervet.api.errors.problem_details",
    "DEFAULT_THROTTLE_CLASSES": ["clustervet.api.access.RateLimit"],
    # With none, X-Forwarded-For is the client's own word and is ignored.
    "NUM_PROXIES": env.int("CLUSTERVET_PROXIES", 0),
    "DEFAULT_METADATA_CLASS": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "ClusterVet API",
    "DESCRIPTION": "Ratings, prices and tenders for rented GPU clusters. Make a token on your "
    "account page, and send it as `Authorization: Bearer TOKEN`. Null means not known. "
    "Repeat a filter to get the rows that match either value.",
    "VERSION": "1",
    "DEFAULT_QUERY_MANAGER": "_default_manager",
    "COMPONENT_SPLIT_REQUEST": True,
    "AUTHENTICATION_WHITELIST": ["clustervet.accounts.authentication.TokenAuthentication"],
    "OAS_VERSION": "3.1.0",
    # Choices stay inline. Named after their keys, they would clash, as "status" and "kind" recur.
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1",
}

UNFOLD = {
    "SITE_TITLE": "ClusterVet",
    "SITE_HEADER": "ClusterVet",
    "SITE_SYMBOL": "fact_check",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": STATIC_URL + "icon.svg"}],
    "DASHBOARD_CALLBACK": "clustervet.admin.home.dashboard",
    "SIDEBAR": {"navigation": "clustervet.admin.home.sidebar"},
    "STYLES": [STATIC_URL + "admin.css"],
    "COLORS": {
        "primary": {
            "50": "#eff5fb",
            "100": "#dbe8f5",
            "200": "#b9d2ea",
            "300": "#8bb3da",
            "400": "#5b92c6",
            "500": "#3673ac",
            "600": "#245a8d",
            "700": "#1d4871",
            "800": "#193b5c",
            "900": "#16314b",
            "950": "#0e2032",
        }
    },
}

_as_json = env.str("CLUSTERVET_LOG_FORMAT", "text") == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "clustervet.operations.logs.JsonFormatter"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "json" if _as_json else None}
    },
    "root": {"handlers": ["stderr"], "level": env.str("CLUSTERVET_LOG_LEVEL", "WARNING").upper()},
    # Its records would otherwise pass whatever the level.
    "loggers": {"django": {"level": "WARNING"}},
}
CLUSTERVET_METRICS_TOKEN = env.str("CLUSTERVET_METRICS_TOKEN", "")
