"""Django's settings. Importing this writes nothing: `startup` adds the secret key."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.http.request import split_domain_port

from firstread.server.config import DATABASE, data_folder, database_settings, public_url
from firstread.settings import Settings

DATA_FOLDER = data_folder()
# Where people reach the board, if that is not loopback.
PUBLIC_URL = public_url(Settings().text("URL"))
_public = urlsplit(PUBLIC_URL)

DEBUG = False
SECRET_KEY = ""
ALLOWED_HOSTS = [
    "127.0.0.1",
    "localhost",
    "[::1]",
    *filter(None, [split_domain_port(_public.netloc)[0]]),
]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SESSION_COOKIE_NAME = "firstread_session"
SESSION_COOKIE_AGE = 14 * 60 * 60
CSRF_COOKIE_NAME = "firstread_csrf"
CSRF_COOKIE_HTTPONLY = True
SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60 if SESSION_COOKIE_SECURE else 0
# A form may hold a ticket of a million characters, and each takes up to 12 bytes there.
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
# A form may have a row for each of 500 themes. An uploaded file is open until its request ends.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_NUMBER_FILES = 200
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
    {
        "NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["name"]},
    },
]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    "firstread.server",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "firstread.server.accounts.middleware.strict_headers",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "firstread.server.api.metrics.timed",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "firstread.server.db.outages.ExplainOutages",
    "firstread.server.setup.gate.SetupGate",
]
ROOT_URLCONF = "firstread.server.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "firstread.server.board.navigation.frame",
                "firstread.server.setup.gate.frame",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": Path(DATA_FOLDER, DATABASE),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # SQLite has no row locks, so a transaction takes the one write lock as it begins.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # FULL, so that what was acknowledged survives a power cut too.
            # The cache is small, since each thread has its own and another's write empties it.
            "init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            " PRAGMA secure_delete = ON; PRAGMA cache_size = -500",
        },
    }
}
if _url := Settings().text("DATABASE_URL"):
    DATABASES = {"default": database_settings(_url)}
    # For its migrations.
    INSTALLED_APPS.append("procrastinate.contrib.django")
    MIDDLEWARE.append("firstread.server.desks.middleware.follow_the_active_desk")
# Each is given a desk that is about to be served, and raises to refuse it.
DESK_CHECKS = ["firstread.server.desk_checks.check_same_desk"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
AUTH_USER_MODEL = "firstread.Person"
LOGIN_URL = "sign-in"
TIME_ZONE = "UTC"
USE_I18N = False
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "firstread": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
        "django": {"handlers": ["stderr"], "level": "ERROR", "propagate": False},
        "procrastinate": {"handlers": ["stderr"], "level": "ERROR", "propagate": False},
    },
}
