"""Which files and values are secret, and how they are taken out of text."""

import fnmatch
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path

MASK_PREFIX = "[secret:"
REMOVED = "[secret: removed]"

_OUR_CREDENTIALS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_IDENTITY_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "AWS_BEARER_TOKEN_BEDROCK",
)
_SECRET_FILES = re.compile(
    "|".join(
        fnmatch.translate(pattern)
        for pattern in (
            *(".env", ".env.*", ".env-*", "*.env", ".envrc", ".dev.vars", "*.tfvars", "*.tfstate"),
            *(".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials"),
            *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx"),
            *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "credentials", "*credentials.json"),
            *("secrets.json", "secrets.toml", "secrets.y*ml", "service-account*.json"),
        )
    )
)
_SECRET_FOLDERS = {".ssh", ".gnupg", ".aws", ".kube"}
_TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")
_SECRET_NAME = re.compile(
    r"SECRET|PASSW|CREDENTIAL|WEBHOOK|APIKEY|TOKEN$|(?:^|_)(?:TOKEN|KEY|PASS|PAT|DSN|AUTH|SALT)(?:_|$)|_PWD$", re.I
)
_NAMES_A_PLACE = re.compile(r"_(?:FILE|PATH|DIR|SOCK|HOST|NAME|USER|TYPE|PROVIDER|METHOD|MODE)$", re.I)
_URL_PASSWORD = re.compile(r"://[^:/@\s]*:([^@\s/]+)@")
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+/=_]{20,}")
# Masking these would blank ordinary words in every file that the model reads.
_PLACEHOLDERS = {
    *("password", "postgres", "secret", "changeme", "example", "enabled", "disabled", "default", "development"),
    *("production", "testing", "localhost", "insecure", "placeholder"),
}
_PAIR = re.compile(r"""([\w.-]{3,60})["']?(?:[ \t]*[:=][ \t]*|(?<=password)[ \t]+)["']?([^\s"',]+)""")
_MOST_VALUES_A_FILE = 500
_SHORTEST_VALUE = 6

# Formats that detect-secrets lacks. A group named `value` limits what is removed.
_EXTRA_FORMATS = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\n\n|\Z)",
    r"\bsk-[\w-]{20,}|\bgithub_pat_\w{20,}|\bAIza[\w-]{35}|\bhf_[A-Za-z0-9]{30,}",
    r"\beyJ(?:\w|-(?!eyJ)){8,}+\.[\w-]+\.[\w-]+",
    r"_authToken=\s*(?P<value>npm_\S+|[A-Fa-f0-9-]{36})",  # detect-secrets' own pattern takes quadratic time
    r"https://(?:discord(?:app)?\.com/api/webhooks|hooks\.\w+\.com)/\S+",
    r"://[^:/@\s]*:(?P<value>[^@\s/]+)@",
    r"(?i:\b(?:bearer|basic) )(?P<value>(?=\S*[\d=])[\w.+/=-]{16,})",
    r"(?i:passw(?:or)?d|secret|token|api[_-]?key|пароль)[\"']?(?:\s?[:=]\s?| is | )[\"'`]?"
    r"(?P<value>(?!\[secret)(?=[^\s\"'`]{0,200}?\d)(?=[^\s\"'`]{0,200}?[^\W\d])[^\s\"'`]{6,})",
    r"(?:PASS(?:WORD|WD)?|SECRET|_PWD|--password)=[\"']?(?P<value>(?!\[secret|\$)[^\s\"'`]{4,})",
    r"(?:TOKEN|_KEY)=[\"']?(?P<value>(?!\[secret|\$|[a-z]+_[a-z_]+\b)[^\s\"'`]{8,})",
    r"(?i:password|passphrase|пароль)(?::| is| -| —) [\"'`]?(?P<value>(?!\[secret|[a-z]+-[a-z]+\b[^-])[^\s\"'`,]{10,})",
    r"\b(?:mysql\w*|mariadb|sshpass)\b.{0,200}? -p ?(?P<value>(?!\[secret)[^\s`-][^\s`]{3,})",
    r" (?:-u|--user) ?[\"']?[\w.@-]+:(?P<value>(?!\[secret|\$|\d+\b)[^\s\"'`]{4,})",
)
_FORMAT_DETECTORS = (
    *("AWSKey", "AzureStorageKey", "DiscordBotToken", "GitHubToken", "GitLabToken", "Mailchimp"),
    *("PypiToken", "SendGrid", "Slack", "SquareOAuth", "Stripe", "TelegramBotToken", "TwilioKey"),
)


def child_environment(*unwanted: str) -> dict[str, str]:
    """For a program that the app starts: without the model's credentials, or the variables that begin as given."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in _OUR_CREDENTIALS and not name.startswith(unwanted)
    }


def is_secret_file(path: Path) -> bool:
    """In any letter case, since `.SSH` is `.ssh` on macOS and Windows."""
    if path.name.lower().endswith(_TEMPLATE_ENDINGS):
        return False
    return is_secret_name(path.name) or not _SECRET_FOLDERS.isdisjoint(map(str.lower, path.parts))


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_FILES.match(name.lower())) and not name.lower().endswith(_TEMPLATE_ENDINGS)


class KnownSecrets:
    """Values seen in the environment and in `.env` files. They are held in memory only."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._names: dict[str, str] = {}
        self._read_at: dict[Path, int] = {}
        self.learn_variables(environment)

    def learn_variables(self, variables: Mapping[str, str]) -> None:
        """Take in the values whose names mark them as secret."""
        for name, value in variables.items():
            self._names.update(dict.fromkeys(_secret_parts(name, value, in_file=False), name))

    def learn(self, files: Iterable[Path]) -> None:
        """Take in the values of those secret files that are new or have changed."""
        for path in files:
            try:
                status = path.stat()
                if not path.is_file() or self._read_at.get(path) == status.st_mtime_ns:
                    continue
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    content = file.read(1_000_000)
            except OSError:
                continue  # tools run as the same user, so they cannot read it either
            self._read_at[path] = status.st_mtime_ns
            pairs = list(_pairs(content))
            plain = {value for name, value in pairs if not _SECRET_NAME.search(name)}
            found = {part: name for name, value in pairs for part in _secret_parts(name, value, in_file=True)}
            # A word that also stands as a user or database name is no secret, and masking it would garble code.
            found = {part: name for part, name in found.items() if not (part.isalpha() and part in plain)}
            self._names.update(islice(found.items(), _MOST_VALUES_A_FILE))

    def learn_if_secret(self, path: Path) -> None:
        """Before a file is shown that `learn` may not have come across."""
        self.learn(filter(is_secret_file, [path]))

    def masks_in(self, text: str) -> int:
        return sum(text.count(f"{MASK_PREFIX} {name}]") for name in set(self._names.values()))

    def mask(self, text: str) -> str:
        """Replace known values, and nothing else: for tool output, which must otherwise stay exact."""
        for value in sorted(self._names, key=len, reverse=True):
            text = text.replace(value, f"{MASK_PREFIX} {self._names[value]}]")
        return text

    def scrub(self, text: str) -> str:
        """Also remove whatever looks like a credential: for files that people commit."""
        text = self.mask(text)
        for pattern in _credential_formats():
            text = pattern.sub(_without_value, text)
        return text


def _pairs(content: str) -> Iterator[tuple[str, str]]:
    """Names and values, from dotenv syntax, from JSON, YAML, INI or netrc, and from a key's lines."""
    from dotenv.parser import parse_stream

    yield from (("key", line) for line in content.split() if _RANDOM_LOOKING.fullmatch(line))
    yield from _PAIR.findall(content)
    yield from ((entry.key, entry.value) for entry in parse_stream(io.StringIO(content)) if entry.key and entry.value)


def _secret_parts(name: str, value: str, *, in_file: bool) -> Iterator[str]:
    parts = [part for part in _URL_PASSWORD.findall(value) if value.count(part) == 1]
    named = _SECRET_NAME.search(name) and not _NAMES_A_PLACE.search(name)
    if named or (in_file and _RANDOM_LOOKING.fullmatch(value) and not value.startswith("/")):
        parts += [value, *value.splitlines()]
    return (part for part in parts if len(part) >= _SHORTEST_VALUE and part.lower() not in _PLACEHOLDERS)


@cache
def _credential_formats() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: list[type] = list(get_mapping_from_secret_type_to_class().values())
    return [re.compile(pattern) for pattern in _EXTRA_FORMATS] + [
        pattern
        for detector in detectors
        if detector.__name__.removesuffix("Detector") in _FORMAT_DETECTORS
        for pattern in detector().denylist
    ]


def _without_value(match: re.Match[str]) -> str:
    start, end = match.span("value") if "value" in match.re.groupindex else match.span()
    return match.string[match.start() : start] + REMOVED + match.string[end : match.end()]
