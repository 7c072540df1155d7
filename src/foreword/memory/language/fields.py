"""Words of one field of software. A general model hardly knows that a price is money."""

from collections.abc import Iterable

from foreword.memory.language.vocabulary import topic_terms

_FIELDS = """
money price cents currency amount refund invoice payment checkout billing charge discount tax stripe
timestamp utc timezone datetime date calendar daylight iso
deploy deployment ship release rollout production docker dockerfile kubernetes systemd helm
npm pnpm yarn pip poetry uv dependency library lockfile
password credentials signup login argon2 bcrypt authentication oauth jwt cookie
secret vault credentials dotenv
sql database column schema migration postgres postgresql mysql sqlite orm uuid
css tailwind styling stylesheet colour color button font layout
email mail smtp newsletter notify notification
celery cron queue worker background job idempotent scheduler
gettext translate translation i18n locale localize
upload image photo avatar attachment thumbnail s3 bucket
cache redis memcached ttl cdn
http https endpoint webhook timeout httpx axios outbound graphql grpc
pagination paginate cursor offset
throttle quota ratelimit
docstring jsdoc javadoc
playwright cypress selenium browser
pytest unittest jest vitest mock fixture
typescript tsx jsx javascript react component
sentry exception swallow crash traceback
logging logger structlog println
indent indentation tabs formatter prettier whitespace
accessibility aria a11y
pii gdpr privacy anonymize
"""
_ALL = [frozenset(topic_terms(line)) for line in _FIELDS.strip().splitlines()]


def kin_of(terms: Iterable[str]) -> frozenset[str]:
    """All the words of the fields that these are from."""
    own = frozenset(terms)
    return frozenset().union(*(field for field in _ALL if not field.isdisjoint(own)))
