import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.memory.language.relations import relation

AMENDED = [
    ("We deploy with Docker.", "We dropped Docker for systemd."),
    ("We deploy with Docker.", "We no longer use Docker; deploys go through systemd units."),
    ("We deploy the API with Docker Compose on the staging box.", "We dropped Docker for systemd."),
    ("We deploy with Docker.", "We deploy with systemd now."),
    ("We deploy with Docker.", "We no longer deploy with Docker."),
    ("Always name feature branches feat/ID.", "From now on name feature branches feature/ID."),
    ("We deploy with Docker.", "We deploy with systemd."),
    ("Sessions expire after 12 hours.", "Sessions expire after 8 hours."),
    (
        "Sessions must expire after 12 hours.",
        "Change of plan: sessions now expire after 30 minutes.",
    ),
    ("Always use npm to install packages.", "From now on use pnpm instead of npm."),
    ("Always use npm to install packages.", "We switched from npm to pnpm."),
    ("Use pnpm, not npm.", "Use npm, not pnpm."),
    ("Use tabs for indentation.", "Actually, use four spaces for indentation."),
    ("Never squash commits when merging.", "From now on, always squash commits when merging."),
    ("Always squash commits when merging.", "Never squash commits when merging."),
    ("The retry limit is 3.", "We raised the retry limit to five."),
    ("Our database is MySQL.", "We moved the database to PostgreSQL."),
    ("We use Jest for unit tests.", "We don't use Jest anymore, use Vitest."),
    ("We use Jest for unit tests.", "Jest was replaced by Vitest."),
    ("Invoices are rounded half up.", "Correction: invoices are rounded half to even."),
    ("Always run the linter before the tests.", "Always run the linter after the tests."),
    (
        "Rule: API responses must use snake_case keys, because the mobile client expects them.",
        "Amendment: API responses must use camelCase keys from now on.",
    ),
    (
        "Remember: uploads are limited to 10 MB per file.",
        "Update on the upload rule: the limit is now 25 MB, since marketing sends videos.",
    ),
    (
        "From now on, release branches must be named release/YYYY-MM.",
        "From now on, release branches must be named rel-YYYYMM instead.",
    ),
    ("Wir deployen immer mit Docker.", "Wir deployen ab jetzt mit systemd statt Docker."),
    ("Usamos Redis para la caché.", "Ya no usamos Redis, ahora la caché es Memcached."),
    ("Мы используем Redis для кэша.", "Мы больше не используем Redis, теперь кэш в Memcached."),
    ("我们用 Docker 部署。", "我们不再用 Docker，改用 systemd 部署。"),
    ("会话必须在12小时后过期。", "会话必须在8小时后过期。"),
    ("The staging database listens on port 5433.", "The staging database listens on port 6543."),
    ("Use black for formatting.", "Use ruff for formatting."),
    ("The release manager is Dana.", "The release manager is Priya."),
    ("Dana is the release manager.", "Priya is the release manager now."),
    ("Dana reviews all billing changes.", "From now on Priya reviews all billing changes instead."),
    ("We use Redis for the job queue.", "We moved the job queue from Redis to RabbitMQ."),
    ("The default branch is master.", "The default branch is now main."),
    ("Our CI runs on Jenkins.", "Our CI runs on GitHub Actions."),
    ("Remember: we always deploy on Tuesdays.", "From now on we deploy on Thursdays instead."),
    ("We store uploads in S3.", "We store uploads in GCS now."),
    ("We store uploads in S3.", "Actually, we store uploads in GCS."),
    ("We store uploads in S3.", "From now on, store uploads in GCS instead."),
    (
        "Always write commit messages in English.",
        "From now on write commit messages in German instead.",
    ),
    ("We use yarn.", "We use pnpm now."),
    ("Our primary database is PostgreSQL 14.", "Our primary database is PostgreSQL 16."),
    ("We use Redis for caching.", "We dropped Redis for caching."),
    ("We use Redis for caching.", "We dropped Redis for Memcached."),
    ("We use Redis for caching.", "We dropped Redis."),
    ("We use Redis for caching.", "We dropped Redis entirely."),
    ("We use Redis for caching.", "We dropped Redis last week."),
    ("We use Redis for caching.", "We dropped Redis because it cost too much."),
    ("We use Redis for caching.", "We replaced Redis with Memcached."),
    ("We use Redis for caching.", "We replaced Redis with an in-process cache."),
    ("We use Redis for caching.", "We moved the cache from Redis to Memcached."),
    ("We use Redis for caching.", "We no longer use Redis for caching."),
    ("We use Redis for caching.", "We dropped Redis in favour of Valkey."),
    ("We use Redis for sessions.", "We dropped Redis for sessions."),
    ("We use Redis for sessions.", "Sessions no longer use Redis."),
    ("We use Redis for sessions.", "We moved sessions from Redis to Postgres."),
    ("We deploy with Docker.", "We dropped Docker for systemd units."),
    ("We deploy with Docker.", "We dropped Docker for plain systemd."),
    ("We deploy with Docker.", "We dropped Docker for podman."),
    ("We deploy with Docker.", "We dropped Docker for Kubernetes."),
    ("We deploy with Docker.", "We dropped docker for kubernetes."),
    ("We deploy with Docker.", "We dropped Docker and deploy with systemd."),
    ("We deploy with Docker.", "We dropped Docker; we deploy with systemd now."),
    ("We deploy with Docker.", "Update: we moved from Docker to Nix."),
    ("We always deploy with Docker on the production server.", "We dropped Docker for systemd."),
    ("We use mysql.", "We dropped mysql for postgres."),
    ("We use requests for HTTP calls.", "We dropped requests for httpx."),
    ("We use moment for dates.", "We replaced moment with date-fns."),
    ("Our CI runs on Jenkins.", "We moved CI from Jenkins to GitHub Actions."),
    ("We support Python 3.9.", "We dropped support for Python 3.9."),
    ("Dana owns the billing service.", "Priya owns the billing service now."),
    ("Always run make lint before committing.", "We no longer run make lint before committing."),
    ("Wir verwenden Redis für den Cache.", "Wir verwenden Redis nicht mehr."),
    ("The trial period is 14 days.", "Marketing extended the trial period to 30 days."),
    (
        "Remember: refunds above 500 euros need approval from finance.",
        "The refund approval threshold has been raised to 1000 euros.",
    ),
]
SIDE_BY_SIDE = [
    ("The upload timeout is 30 seconds.", "The download timeout was raised to 60 seconds."),
    ("The trial period is 14 days.", "Marketing extended the refund period to 30 days."),
    ("Never log passwords.", "Never log email addresses."),
    ("Never log passwords.", "From now on, never log email addresses."),
    ("Always run the linter before committing.", "Always run the tests before committing."),
    ("Always run the linter before committing.", "From now on, run the tests before committing."),
    ("Use pytest for backend tests.", "Use vitest for frontend tests."),
    ("Use pytest for backend tests.", "From now on use vitest for frontend tests."),
    ("Staging runs on port 5433.", "Production runs on port 5432."),
    ("Staging runs on port 5433.", "Production now runs on port 5432."),
    ("Sessions expire after 12 hours.", "Admin sessions expire after 1 hour."),
    ("Sessions expire after 12 hours.", "Password reset links now expire after 2 hours."),
    ("Use spaces in Python files.", "Use tabs, not spaces, in Makefiles."),
    ("Use tabs in Go files.", "Use tabs in Makefiles."),
    ("We deploy with Docker.", "Never use Docker for unit tests."),
    ("We deploy with Docker.", "Docker images must be pinned by digest."),
    ("We deploy with Docker.", "Never deploy on Fridays."),
    ("We use Redis for caching.", "We no longer use Redis for rate limiting."),
    ("Never push to main.", "Always rebase on main before you push."),
    ("Never push to main.", "Never force-push to release branches."),
    ("Money is stored as integer cents.", "Timestamps are stored as UTC."),
    ("API errors use problem+json.", "API pagination now uses cursors."),
    (
        "From now on the billing export service must use gzip with a limit of 23.",
        "From now on the billing import service must use zstd with a limit of 9.",
    ),
    ("Remember that shard 12 must use port 8012.", "Remember that shard 13 must use port 8013."),
    ("Memory number 3 about topic 3", "Memory number 4 about topic 4"),
    ("Saving to one file name twice overwrites it.", "Get the file name that is actually saved."),
    ("Queue 1 retries 3 times.", "Queue 2 retries 5 times."),
    ("The service billing_12 uses port 8012.", "The service billing_13 uses port 8013."),
    ("Commit messages must be in English.", "Commit messages must name the ticket."),
    ("Use black for formatting.", "Use mypy for type checks."),
    ("日志里禁止打印密码。", "日志里禁止打印手机号。"),
    ("fact number 17 about caching", "fact number 18 about caching"),
    ("Alice likes tea", "Alice likes hiking"),
    ("Alice is a doctor", "Alice is a runner"),
    ("Alice is allergic to peanuts", "Alice is allergic to shellfish"),
    ("Alice likes to swim", "Alice likes to paint"),
    ("Alice is vegetarian", "Alice is tall"),
    ("Use ruff for linting", "Use black for formatting"),
    ("Use ruff for linting", "Actually, use black for formatting"),
    ("The API uses JWT.", "The API uses pagination."),
    ("Passwords are hashed.", "Passwords are salted."),
    ("This is memory 1", "This is memory 2"),
    ("Add the item to list 3", "Add the item to list 4"),
    ("Never commit secrets to git.", "From now on never commit binaries to git."),
    ("Bob lives in Paris", "Alice lives in Rome"),
    ("Access to the vault is restricted.", "Access to the vault is audited."),
    ("The deploy marker is a1b2", "We no longer deploy with Docker; we use systemd"),
    ("Alice prefers tea", "Alice prefers jazz"),
    ("The team uses Redis", "The team uses Kafka"),
    (
        "Never overwrite a stored ledger event, which is how the replica drifted for a month.",
        "Amendment to the merge rule from last month.",
    ),
    ("We deploy with Docker.", "We also deploy with Helm."),
]
# These give something up, or make an exception, for another use than the rule's.
ELSEWHERE = [
    ("We use Redis for caching.", "We dropped Redis for sessions."),
    ("We use Redis for caching.", "We dropped Redis for the job queue."),
    ("We use Redis for caching.", "We moved sessions from Redis to Postgres."),
    ("We use Redis for caching.", "Sessions no longer use Redis."),
    ("We use Redis for caching.", "We replaced Redis with Postgres for sessions."),
    ("We use Redis for caching.", "We don't use Redis for sessions anymore."),
    ("We use Redis for caching.", "We dropped Redis from the billing service."),
    ("We use Redis for caching.", "We dropped the Redis session store."),
    ("We use Redis for caching.", "We dropped support for Redis 5."),
    ("We cache pages in Redis.", "We dropped Redis for sessions."),
    ("The cache lives in Redis.", "We moved the job queue from Redis to RabbitMQ."),
    ("We deploy with Docker.", "We dropped Docker for local development."),
    ("We deploy with Docker.", "We no longer run the tests in Docker."),
    ("We use Jest for unit tests.", "We dropped Jest for end-to-end tests."),
    ("We store invoices in S3.", "We moved avatars from S3 to R2."),
    ("We store invoices in S3.", "Avatars are no longer stored in S3."),
    ("We store invoices in S3.", "We now store avatars in GCS."),
    ("Postgres is our main database.", "We dropped Postgres for analytics."),
    ("We write services in Go.", "We dropped Go for the CLI."),
    ("We use TypeScript on the frontend.", "We dropped TypeScript in the build scripts."),
    ("We support Python 3.11 and newer.", "We dropped Python 3.8."),
    ("We support Python 3.11.", "We dropped support for Python 3.9."),
    ("Use Python for scripts.", "We dropped Python 2."),
    ("The orders table is partitioned by month.", "We dropped the sessions table."),
    ("Always add an index for foreign keys.", "We dropped the index on email."),
    ("Never push to main.", "We replaced the main logo."),
    ("The API returns JSON.", "We dropped JSON for the config files."),
    ("Config files use YAML.", "We replaced YAML with JSON in the API responses."),
    ("Retry payments 3 times.", "From now on retry emails 5 times."),
    ("Dana owns the billing service.", "Priya owns the search service now."),
    ("Dana reviews billing changes.", "Dana no longer reviews frontend changes."),
    ("Use snake_case for Python files.", "Actually, use kebab-case for CSS files."),
    ("Always use type hints.", "Never use type hints in migration files."),
    ("We use GitHub Actions for CI.", "We dropped GitHub for issue tracking."),
    ("Emails are sent through SendGrid.", "We dropped SendGrid for SMS alerts."),
    ("Wir verwenden Redis für den Cache.", "Wir verwenden Redis nicht mehr für Sitzungen."),
]
REPEATED = [
    ("Always use pnpm, never npm.", "Remember: always use pnpm, not npm!"),
    ("Never push to main.", "Don't ever push to main, please."),
    ("Timestamps must be stored in UTC.", "We always store timestamps in UTC."),
    ("Use pnpm because the lockfile is shared.", "Always use pnpm."),
]


@pytest.mark.parametrize(("earlier", "later"), AMENDED)
def test_an_amendment_takes_the_place_of_the_rule(earlier, later):
    assert relation(earlier, later) == "supersedes"


@pytest.mark.parametrize(("earlier", "later"), SIDE_BY_SIDE)
def test_two_rules_on_a_near_topic_both_stay(earlier, later):
    assert relation(earlier, later) == relation(later, earlier) == "unrelated"


@pytest.mark.parametrize(("earlier", "later"), ELSEWHERE)
def test_a_change_elsewhere_leaves_the_rule_in_force(earlier, later):
    assert relation(earlier, later) == "unrelated"


@pytest.mark.parametrize(("earlier", "later"), REPEATED)
def test_a_rule_said_in_other_words_is_a_repeat(earlier, later):
    assert relation(earlier, later) == "repeats"


WORDS = st.sampled_from(" ".join(text for pair in AMENDED for text in pair).split())


@given(st.lists(WORDS).map(" ".join) | st.text())
def test_no_text_supersedes_itself(text):
    assert relation(text, text) != "supersedes"
