import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.token_samples import SAMPLES

from foreword.text.redaction import MARK, holds_credentials, pattern_problem, private_texts, redact
from foreword.text.redaction.formats import FORMATS

KEY_LINE = "MIIEvq" + "7Zk2Vx9Lm4Rt8Wc+" * 3 + "Qw/Er5Ty6U"
BEGIN, END = (f"-----{edge} RSA " + "PRIVATE KEY-----" for edge in ("BEGIN", "END"))
GENERATED = "f3Kq" + "9ZxT2mVb7LwR5nYc"
PASSWORDS = ["hunter" + "2", "Tr0ub4" + "dor&3", "s3cr3t" + "-Pa55!", "p@ss" + "w0rd#1", GENERATED]
PASSWORD_PLACES = [
    "DB_PASSWORD=§",
    "export PGPASSWORD='§' && psql",
    "A=1\nSMTP_PASS=§\r\nB=2",
    "docker run -e MYSQL_ROOT_PASSWORD=§ mysql",
    '{"user": "ana", "password": "§", "port": 1}',
    "db:\n  password: §\n  host: x",
    "- name: DB_PASSWORD\n  value: §",
    "password = §",
    'connect(user="ana", password="§")',
    'const clientSecret: string = "§";',
    'password := "§"',
    "use password=`§` there",
    'const password =\n  "§";',
    '{"password":\n  "§"}',
    'DB_PASSWORD = (\n    "§"\n)',
    "'password' => '§',",
    'os.environ["API_KEY"] = "§"',
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "postgres://ana:§@db.example.com:5432/app",
    "redis://:§@localhost",
    "tool --password § --verbose",
    "tool --password=§",
    "mysql -u root -p§ app",
    "curl -s -u ana:§ https://example.com",
    "curl -fsu ana:§ https://example.com",
    "LDAP_BINDPW=§",
    "sshpass -p '§' ssh box",
    "CREATE USER ana WITH PASSWORD '§';",
    "machine example.com login ana password §",
    "<password>§</password>",
    'get(url, auth=("ana", "§"))',
    "my password is §",
    "The password for the database is §, use it.",
    "**Password:** §",
    "Password: `§`",
    '<property name="password" value="§"/>',
    "define('DB_PASSWORD', '§');",
    "root:§@tcp(db:3306)/app",
    "sqlplus scott/§@orcl",
    "sqlcmd -S db -U sa -P § -Q go",
    "mongosh -u ana -p § app",
    "keytool -list -storepass § -v",
    "htpasswd -b users ana § && reload",
    "echo '§' | docker login -u ana --password-stdin",
    "gh secret set DEPLOY --body '§'",
    'client.login("ana", "§")',
    "psk=§",
    "Passwort: §",
    "mot de passe : §",
    'password = """§"""',
    "curl https://example.com \\\n  -u ana:§ \\\n  -v",
    "mysql -h db \\\n  -u root \\\n  -p§",
    "zip -r -P § a.zip b",
    "ldapsearch -x -w § -b dc=a",
    "smbclient //host/share -U ana%§",
    "http -a ana:§ example.com",
    "echo 'ana:§' | sudo chpasswd",
    "jdbc:oracle:thin:scott/§@orcl",
    "setenv DB_PASSWORD §",
    "bindpw §",
    '{"Key":"password","Value":"§"}',
    "<key>password</key>\n<string>§</string>",
    "&quot;password&quot;:&quot;§&quot;",
    'variable "db_password" {\n  default = "§"\n}',
    "\x1b[32mpassword\x1b[0m: §",
]
TOKEN_PLACES = [
    'curl -H "Authorization: Bearer §" https://example.com',
    "Authorization: Basic §",
    "X-Api-Key: §",
    "Cookie: session=§",
    "https://example.com/hook?token=§&page=2",
    "https://§@example.com/repo.git",
    "//registry.example.com/:_authToken=§",
    "aws_secret_access_key = §",
    "MAPS_KEY=§",
    "API_KEY_STAGING=§",
    'token = "§"',
    "the api key is §.",
    "API key: §",
    "Ocp-Apim-Subscription-Key: §",
    '<add key="ApiKey" value="§" />',
    "password: |\n  §\n",
    "| password | § |",
    'curl -b "session=§" https://example.com',
    "Authorization: Api-Key §",
    'request.Header.Set("X-API-Key", "§")',
    "process.env.DB_PASSWORD || '§'",
    'builder.password("§")',
    'char password[] = "§";',
    "curl -u §: https://example.com",
    "db:5432:app:ana:§",
    "A temporary password is generated for root@localhost: §",
    "Invalid API key provided: §",
    "API key:\n§",
    "https://mainnet.infura.io/v3/§",
    "?next=%2F%3Ftoken%3D§%26a",
]
ORDINARY = [
    "The login job uses checkout@v4 and then sets the password.",
    "The password is read in [compose.yml:12](deploy/compose.yml#L12) at the start.",
    "password = Types.float32",
    'password = request.form["password"]',
    "token: str",
    "password: Optional[str] = None",
    "secret: SecretStr",
    "max_tokens=4096",
    '"input_tokens": 123456789012',
    "login(user, password=password)",
    "login(password=given)",
    "login(password=self.cleaned_data.get('password1'))",
    "    password = value",
    "self.password = new_password1",
    "const token = await getToken();",
    "apiKey: process.env.API_KEY,",
    'password = input("Password: ") or fallback("x")',
    "if password == other:",
    "let token = Token::Ident(name);",
    'token = "identifier"',
    'PASSWORD_FIELD = "id_password1"',
    'credentials: "include"',
    '"password": "Enter your password"',
    "API_KEY=your-api-key-here",
    "API_KEY=<your key>",
    "DB_PASSWORD=${DB_PASSWORD}",
    "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
    "TOKEN=$(gh auth token)",
    "PASSWORD=********",
    "OPENAI_API_KEY=sk-...",
    "PWD=/home/ana/app",
    "postgres://user:password@localhost/db",
    "postgres://$USER:$PASS@localhost/db",
    "http://localhost:8080/users/ana@example.com",
    "git@example.com:team/api.git",
    "Authorization: Bearer $TOKEN",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "id 123e4567-e89b-12d3-a456-426614174000",
    "CACHE_KEY=123e4567-e89b-12d3-a456-426614174000",
    "task-runner-configuration-for-the-build sk-spinner-double-bounce-large",
    "the password is wrong, and my password is expired.",
    "The token is HS256-signed and the password is mandatory.",
    "Use the --password option.",
    "--- PASS: TestHTTP2Server (0.01s)",
    "mysql -u root -p app",
    f'if line.startswith("{BEGIN}"):\n    return True',
    "Wrap it in `<private>` to keep it out.",
    "List<Private> members",
    "cache key: 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "key = get_the_longest_cache_key_for_this_request_v2",
    "password:\n  type: string\n",
    "| password | The user's password |",
    "docker run -p 27017:27017 mongo -v",
    "echo $TOKEN | docker login --password-stdin",
    "pw = getpwnam(name)",
    "secret_key: &[u8],",
    "export TOKEN=`cat token.txt`",
    'class Secret:\n    """Holds one value"""',
    'fields = ["password", "password2", "token", "first_name"]',
    "Password for ana: required",
    "gzip -P 4 logs",
    'accessToken: "new-access-token"',
    "password: .init(parts[1])",
    "TOKEN: ${TOKEN:?required}",
    "- login: Francis1998",
    "the password for my-test-db is hashed with argon2id",
    "fix the login page in 9fceb02d, see auth/login2.ts",
    "var (root, label) = Make(new Vector2(18, 18));",
    "the token's request id is 123e4567-e89b-12d3-a456-426614174000",
]


def test_every_format_has_a_sample():
    assert [form for form in FORMATS if not any(re.fullmatch(form, s) for s in SAMPLES)] == []


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_a_token_of_each_format_is_removed(sample):
    assert redact(f"use {sample} now") == f"use {MARK} now"
    assert redact(json.dumps(f"a\n{sample}\nb")) == json.dumps(f"a\n{MARK}\nb")


@pytest.mark.parametrize("place", PASSWORD_PLACES + TOKEN_PLACES)
def test_only_the_secret_goes_also_in_escaped_text(place):
    for secret in PASSWORDS if place in PASSWORD_PLACES else [GENERATED]:
        text, expected = place.replace("§", secret), place.replace("§", MARK)
        assert secret not in redact(f"a\n{text}\nb".replace("\r", "").replace("\n", "\r\n"))
        for _ in range(3):
            assert secret not in redact(text)
            if "Cookie" not in place:
                assert redact(text) == expected
            text, expected = json.dumps(text), json.dumps(expected)


@pytest.mark.parametrize(
    "place",
    [
        "DB_PASSWORD=§",
        "  password: §\n",
        "password = §",
        "my password is §.",
        "a://u:§@h",
        "my password is §\r\nb",
    ],
)
def test_a_password_that_is_a_plain_word(place):
    assert redact(place.replace("§", "swordfish")) == place.replace("§", MARK)


@pytest.mark.parametrize(
    "place",
    ["here is the key: §", "use the token § today", "密码：§，谢谢", "пароль: §"],
)
def test_a_long_random_value_after_a_mere_hint(place):
    assert redact(place.replace("§", GENERATED * 2)) == place.replace("§", MARK)


@pytest.mark.parametrize(
    "place", ["WANDB_KEY=§", "CROWDIN_KEY=§", "my key is §", "use this API key § today"]
)
@pytest.mark.parametrize("secret", ["7c1e9a4f0b" * 4, "7c1e9a4f-0b3d-4c1e-" + "9a4f-0b3d7c1e9a4f"])
def test_a_key_in_the_shape_of_a_commit_hash_or_a_uuid(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MARK)


def test_a_password_with_a_slash_is_told_from_a_port_and_a_path():
    assert redact("amqp://ana:7x/Qz+k==@queue/a") == f"amqp://ana:{MARK}@queue/a"


def test_an_aws_secret_is_known_by_the_key_id_beside_it():
    assert (
        redact(f"ana,{'AKIA' + GENERATED[:16].upper()},{GENERATED * 2}\n") == f"ana,{MARK},{MARK}\n"
    )


@pytest.mark.parametrize("secret", ["correct horse battery", 'a\\"b c1', "pässwörd", "x1" * 2000])
def test_a_quoted_password_goes_whole(secret):
    assert redact(f'password = "{secret}" # old') == f'password = "{MARK}" # old'


@pytest.mark.parametrize("secret", ["my_db_password", "CorrectHorse", "Xk9(mP2vLq", "x1" * 2000])
@pytest.mark.parametrize("place", ["DB_PASSWORD=§", "  DB_PASSWORD: §\n"])
def test_an_environment_value_that_looks_like_code(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MARK)


@pytest.mark.parametrize(
    "secret", ["Xk(9f" + "Lq2!mZ", "two words1 more", "a;b'c<D9", "Rt[4(kV$8 x"]
)
def test_an_environment_value_runs_to_the_end_of_its_line(secret):
    assert redact(f"A=1\nDB_PASSWORD={secret}\nB=2") == f"A=1\nDB_PASSWORD={MARK}\nB=2"
    assert redact("PGPASSWORD=x9y8z7 psql -h db") == f"PGPASSWORD={MARK} psql -h db"


@pytest.mark.parametrize(
    "secret", ["Maple" + "2031", "q8#Lm" + "2!vXz", "red-fox-" + "den-42", "Amber." + "heron52"]
)
@pytest.mark.parametrize(
    "place",
    [
        "log in with ana@example.com / §",
        "§ is the db password",
        '{"element": "Password box", "ref": "e3", "text": "§"}',
        "If **§** does not work, ping me and I will reset your password.",
        "heroku config:set PARTNER=§ -a shop",
        'new NetworkCredential("ana", "§")',
        "kind: Secret\nstringData:\n  db: §\n---\ndata:\n  a: b",
        "I changed the root password to § yesterday",
        "Das Passwort für die Datenbank ist §",
        "Here is the password:\n\n§\n",
        "name,password,role\nana,§,admin",
        " id | password\n----+-----\n  1 | §\n",
    ],
)
def test_a_password_is_known_by_a_word_nearby(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MARK)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    assert redact(text) == text
    assert redact(json.dumps(text)) == json.dumps(text)


@pytest.mark.parametrize(
    "key",
    [
        f"{BEGIN}\n{KEY_LINE}\nAb==\n{END}",
        f"{BEGIN}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{KEY_LINE}\r\n{KEY_LINE}",
        f"{BEGIN}\n     2→{KEY_LINE}\n     3→{KEY_LINE}",
        f"{BEGIN}\nk.txt:2:{KEY_LINE}\nk.txt:3:{END}",
        f"{KEY_LINE}\n{KEY_LINE}\nAb==\n{END}",
    ],
)
def test_private_keys_whole_or_cut(key):
    assert redact(f"Here:\n{key}\nWhy is that?") == f"Here:\n{MARK}\nWhy is that?"
    assert KEY_LINE[:20] not in redact(json.dumps(key))


@pytest.mark.parametrize(
    ("text", "expected", "inner"),
    [
        ("a <private>b\nc</private> d", f"a {MARK} d", ["b\nc"]),
        ("a <PRIVATE>b <private>c</private> d</PRIVATE> e", f"a {MARK} e", ["b c d"]),
        ("a <private>never closed", f"a {MARK}", ["never closed"]),
        ("`<private>` as in <private>b", f"`<private>` as in {MARK}", ["b"]),
        ('a <private why="hr/pay">b</private> c', f"a {MARK} c", ["b"]),
        ("a </private> b", "a </private> b", []),
    ],
)
def test_private_spans(text, expected, inner):
    assert (redact(text), private_texts(text)) == (expected, inner)


def test_the_users_patterns_even_broken_or_empty_ones():
    patterns = (r"Größe-\d+", "(", "x*", "[A-Z]{4}")
    assert redact("Größe-12 ACME", patterns) == f"{MARK} {MARK}"
    assert pattern_problem(r"\d+") is None
    assert "missing )" in pattern_problem("(")
    assert pattern_problem("(?=a)")


def test_a_lone_surrogate_hides_nothing():
    assert redact("\ud800 fine") == "\ud800 fine"
    assert GENERATED not in redact(f"\ud800 token={GENERATED} \udfff", ("a.",))


PIECES = [*PASSWORD_PLACES, *ORDINARY, *PASSWORDS, BEGIN, END, KEY_LINE, MARK, SAMPLES[0]]
PIECES += ["<private>", "</private>", "\n", " ", '"', "\\", "=", "é", "\ud800", "password"]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text, ("A+C",))
    assert redact(once, ("A+C",)) == once


@pytest.mark.parametrize(
    "path",
    [
        *(".env", "/a/.env.local", "prod.env", "/a/tls/server.key", "/h/.ssh/work", "id_ed25519"),
        *("/h/.netrc", "/h/.aws/credentials", "/h/.kube/config", "/h/.claude/.credentials.json"),
        *("service-account-prod.json", "config/secrets.yml", "terraform.tfstate"),
    ],
)
def test_credential_files(path):
    assert holds_credentials(path)


@pytest.mark.parametrize(
    "path",
    [
        *(".env.example", "/a/.env.sample", "credentials.py", "secrets.ts", "src/env.go"),
        *("/h/.ssh/id_rsa.pub", "/h/.ssh/config", "docs/credentials.md", "/a/.env/lib/site.py"),
    ],
)
def test_files_that_only_sound_like_credentials(path):
    assert not holds_credentials(path)
