import random
import subprocess
import sys

import pytest

from agent_si.masking import is_secret, mask, secret_spans

# Tokens are put together here so that no scanner takes them for real.
RANDOM = "q7Zp2Lm9" + "Xv4Rt8Kb" + "1Nc6Hd3W" + "f5Gj0Ys2" + "Ua9E"
TOKENS = [
    *(prefix + RANDOM for prefix in ["sk-", "sk-ant-api03-", "sk-proj-", "xai-", "ghp_", "github_pat_", "glpat-"]),
    *(prefix + RANDOM for prefix in ["AIza", "ya29.", "xoxb-12-", "sk_live_", "whsec_", "npm_", "pypi-Ag", "hf_"]),
    "ghp_" + "a" * 36,
    "AKIA" + RANDOM[:16].upper(),
    "SG." + RANDOM[:22] + "." + RANDOM,
    "eyJ" + RANDOM + ".eyJ" + RANDOM + "." + RANDOM,
]

# What stands between « and » is the secret.
SECRETS = f"""
DB_PASSWORD=«hunter2»
DB_PASSWORD=«my.secret»
API_KEY=«abcdef»
api_key: «abcdefghijkl»
token=«abc123»
postgres://u:«p/ss1word»@db/x
my password is «correct horse battery staple»
export DB_PASSWORD=«correcthorse» && make
PGPASSWORD=«admin» psql
DB_PASS=«p@ss!word»
DB_PASSWORD_PROD="«correct horse battery staple»"
AWS_SECRET_ACCESS_KEY=«{RANDOM}/+ab»
MAPS_KEY=«{RANDOM}»
SECRET_KEY = '«django-insecure-x(9&k2)!z»'
{{"apiKey": "«{RANDOM}»", "user": "bob"}}
{{\\"password\\": \\"«hunter2»\\"}}
  password: «correcthorse»
password = "«admin»"
password: str = "«hunter2»"
config["password"] = '«hunter2»'
connect(user="bob", password="«hunter2»")
**Password:** «hunter2»
https://host.test/cb?access_token=«{RANDOM}»&state=1
Server=db;Password=«hunter2»;Database=app
//registry.test/:_authToken=«{RANDOM}»
X-Api-Key: «{RANDOM}»
postgres://app:«s3cr@t»@db.test:5432/app
redis://:«hunter2»@cache
https://hooks.slack.com/services/«T01/B02/{RANDOM}»
curl -H "Authorization: Bearer «{RANDOM}»" host.test
Authorization: Basic «dXNlcjpwYXNz»
Cookie: theme=dark; sessionid=«{RANDOM}»; lang=en
login --password «hunter2» --user bob
login --password=«correcthorse»
deploy --api-key «{RANDOM}»
curl -s -u bob:«hunter2» host.test
mysql -u root -p«hunter2» app
sshpass -p '«hunter2»' ssh host
CREATE USER bob IDENTIFIED BY '«hunter2»';
my password is «hunter2»
My password is «Tr0ub4dor&3». Keep it safe.
the staging password is «correcthorse»
the staging password is «correcthorse» and the user is bob
the password for the db is «swordfish», thanks
the password is `«open sesame»`
the api key is «{RANDOM}».
DB_PASSWORD=«k9;x,<2(q»
DB_PASSWORD="«(k9!x»"
password = "«ab\\"cd9»"
log in as bob with password «hunter2» first
I changed the password to «hunter2»
the password is «admin».
ALTER ROLE app PASSWORD '«hunter2»';
auth: {{ user: 'bob', pass: '«hunter2»' }}
api_key=«{RANDOM * 20}» is long
Bearer «{RANDOM * 20}» is long
curl -u bob:«hunter2» host.test
DB_PASSWORD=«my_secret_pass»
DB_PASSWORD=«contraseña123»
POSTGRES_PASSWORD: «supersecret»
/login?user=bob&password=«supersecret»&next=1
here is my key: «{RANDOM}»
git clone https://«{RANDOM}»@host.test/repo
<password>«hunter2»</password>
docker login -u bob -p «hunter2» host.test
redis-cli -a «hunter2» ping
set the password to «hunter2» as it is simple
数据库密码是«hunter2»，不要外传
İ 😀 \ud800 my password is «hunter2»
""".strip().split("\n")

ORDINARY = """
session 3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b at commit 9fceb02d0ae598e95dc970b74767f19372d61af8
max_tokens=4096
token_count = 5
MAX_TOKEN=4096
password = request.form["password"]
password: str
def login(password: str, token: Optional[str] = None):
token = get_token()
api_key=os.environ["API_KEY"]
apiKey: process.env.API_KEY,
connect(password=password, token=self.token)
self.password = new_password
if password == other:
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD=$DB_PASSWORD
password: "{{ vault_password }}"
TOKEN=<your-token>
API_KEY=your_api_key_here
Authorization: Bearer $TOKEN
use Bearer authentication
postgres://user:password@localhost/db
postgres://user:${PASSWORD}@localhost/db
the password is required
the password is incorrect.
the password is stored in the vault
the password is 12 characters long
the key is to stay calm
the secret is patience
{"password": "Password must be longer"}
input("Password: ") or input("Again: ")
sk-learn and task-specific-configuration-of-the-2nd-kind
ssh://git@host:22/repo and http://localhost:3000/@scope
PWD=/home/bob/app
mysql -u root -p app
the --password option
key = "user:1234:profile"
a file that starts with -----BEGIN RSA PRIVATE KEY----- is a key
密码是必填的
JIRA_PROJECT_KEY=PLATFORM-1234
password: SecretStr
the cache key is 9fceb02d0ae598e95dc970b74767f19372d61af8
pw = pw[:-1]
userpass = username
pass force_zip64 to it
Authorization: Basic credentials
arn:aws:secretsmanager:us-east-1:123456789012:secret:app/db-4Xk2
private_key: Ed25519PrivateKey
a library identified by 'name'
--- PASS: TestLogin2
first_pass = "lexer"
my secret: breakfast
the password is base64-encoded
the password is wrong!
url = "?password="+entered+"&next=1"
resume with session_id=3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b
usage: login --password PASSWORD_FILE
next_token = "a1b2c3d4e5"
""".strip().split("\n")


@pytest.mark.parametrize("token", TOKENS)
def test_a_vendor_token_is_masked_by_its_shape(token):
    assert mask(f"try ({token}), then {token}.") == "try ([secret]), then [secret]."
    assert is_secret("deploy.note", f"use {token}")


@pytest.mark.parametrize("marked", SECRETS, ids=ascii)
def test_a_secret_is_masked_and_the_words_around_it_stay(marked):
    before, secret, after = marked.replace("»", "«").split("«")
    assert secret_spans(before + secret + after) == [(len(before), len(before + secret))]
    assert mask(before + secret + after) == mask(f"{before}[secret]{after}") == f"{before}[secret]{after}"


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_prose_and_code_survive(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("key", "value", "secret"),
    [
        ("db.password", "hunter2", True),
        ("db.password", "admin", True),
        ("wifi.password", "correct horse battery staple", True),
        ("db.password.staging", "hunter2", True),
        ("api.key", RANDOM, True),
        ("db.url", "postgres://app:hunter2@db/app", True),
        ("db.password", "stored in the vault", False),
        ("api.key", "$API_KEY", False),
        ("auth.token.ttl", "15 minutes", False),
        ("auth.token", "JWT", False),
        ("password.manager", "1Password", False),
        ("api.key.location", "vault", False),
    ],
)
def test_a_fact_is_secret_only_when_it_gives_the_secret_itself(key, value, secret):
    assert is_secret(key, value) is secret


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\n    ", " "])
@pytest.mark.parametrize("terminated", [True, False])
def test_a_private_key_is_masked_whole(newline, terminated):
    label = "RSA PRIVATE" + " KEY-----"
    lines = [f"-----BEGIN {label}", RANDOM * 2, RANDOM * 2, *(["Ab==", f"-----END {label}"] if terminated else [])]
    assert mask(f"use {newline.join(lines)}\nto log in") == "use [secret]\nto log in"


def test_the_line_above_is_no_part_of_a_name():
    assert mask("turn the page\ntoken=a1b2c3d4e5") == "turn the page\ntoken=[secret]"


def test_secrets_that_overlap_become_one_mask():
    assert mask(f'password="a1 {TOKENS[0]} b2" and token={TOKENS[1]}') == 'password="[secret]" and token=[secret]'


def test_masking_twice_changes_nothing_more():
    chance = random.Random(1)
    lines = [line.replace("«", "").replace("»", "") for line in SECRETS + ORDINARY + TOKENS]
    for _ in range(3000):
        pieces = [line[chance.randrange(8) :] + chance.choice(["", " ", "\n", "="]) for line in chance.sample(lines, 3)]
        once = mask("".join(pieces))
        assert mask(once) == once


HOSTILE = r"""
import resource
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from agent_si.masking import mask
for unit in ["sk-ant-", "eyJ-", "token=", "docker login ", "password: “", 'secret="\\', "password for a ",
             "://a:", "curl ", "mysql ", "Bearer ", "sid=",
             "-----BEGIN PRIVATE" + " KEY-----\n", "hooks.slack.com/services/", "密码是"]:
    mask(unit * (100_000 // len(unit)))
for unit in ["sk-ant-", "ghp_", "glpat-", "xoxb-1-"]:
    mask(unit * 400_000)
for start in ["password", "password=", "password='", "eyJ", "://", "curl ", "-----BEGIN PRIVATE" + " KEY-----"]:
    for filler in " a1.\n":
        mask(start + filler * 500_000)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no CPU cap")
def test_hostile_text_is_masked_under_a_cpu_cap():
    subprocess.run([sys.executable, "-X", "utf8", "-"], input=HOSTILE.encode(), check=True)
