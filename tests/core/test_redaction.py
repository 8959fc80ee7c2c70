import base64
import hashlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion.core.redaction import Redactor

redact = Redactor().redact
properties = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.function_scoped_fixture])

HEX = hashlib.sha512(b"hex").hexdigest()
MIXED = base64.b64encode(hashlib.shake_128(b"mixed").digest(3000), b"Qz").decode()
KEY_LINES = [MIXED[start : start + 64] for start in range(0, 1280, 64)]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
KEY = "\n".join([BEGIN, *KEY_LINES, "c2hvcnQ=", END])
PASSWORD = "hun" + "ter2"

TOKENS = {
    "OpenAI": "sk-" + "proj-" + MIXED[:80],
    "Anthropic": "sk-" + "ant-api03-" + MIXED[:90],
    "DeepSeek": "sk-" + HEX[:32],
    "Moonshot": "sk-" + MIXED[:48],
    "SiliconFlow": "sk-" + "qwhzkvbnxmcjdlfprtyaeiousgqwhzkvbnxmcjdlfprtyaei",
    "Zhipu": HEX[:32] + "." + MIXED[:16],
    "Aliyun": "LTAI" + MIXED[:20],
    "Tencent": "AKID" + MIXED[:32],
    "Volcengine": "AKLT" + MIXED[:43],
    "Baidu": "bce-v3/" + "ALTAK-" + MIXED[:21] + "/" + HEX[:40],
    "AWS": "AKIA" + MIXED[:16].upper(),
    "Google": "AIza" + MIXED[:35],
    "GitHub": "ghp_" + MIXED[:36],
    "GitHub, fine-grained": "github_" + "pat_" + MIXED[:22] + "_" + MIXED[:59],
    "GitLab": "glpat-" + MIXED[:20],
    "Slack": "xoxb-" + "1234567890-1234567890-" + MIXED[:24],
    "Stripe": "sk_" + "live_" + MIXED[:24],
    "Hugging Face": "hf_" + MIXED[:34],
    "npm": "npm_" + MIXED[:36],
    "PyPI": "pypi-" + "AgEIcHlwaS5vcmc" + MIXED[:60],
    "SendGrid": "SG." + MIXED[:22] + "." + MIXED[:43],
    "Telegram": "123456789" + ":AA" + MIXED[:33],
    "JWT": "eyJ" + MIXED[:20] + ".eyJ" + MIXED[:40] + "." + MIXED[:43],
}


@pytest.mark.parametrize("vendor", TOKENS)
@pytest.mark.parametrize("place", ["{}", "use '{}'.", "密钥是{}，请保密", r'"one\n{}\n"', "X_KEY={}", "?a%3D{}&b"])
def test_vendor_tokens(vendor, place):
    assert redact(place.format(TOKENS[vendor])) == place.format("[REDACTED:token]")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("DB_PASSWORD={}\nPORT=80", PASSWORD),
        ("DB_PASSWORD={}\r\nPORT=80", "p@ss;w0rd&(x)"),
        ("DB_PASS={}", "swordfish"),
        ("DB_PASSWORD={}", "$2b$12$" + MIXED[:30]),
        ("    12→JWT_SECRET={}", "top-secret-value"),
        ("     3\tSERVICE_TOKEN={}", "opaque-value"),
        (".env:4:STRIPE_KEY={}", MIXED[:12]),
        ("+export AWS_SECRET_ACCESS_KEY={}", "/" + MIXED[:39]),
        ("export PASSWORD='{}' # mine", "correct horse battery"),
        ("PGPASSWORD={} psql", PASSWORD),
        ('$env:API_KEY = "{}"', MIXED[:12]),
        ("ARK_API_KEY={}", "3f2b8c1e-7a4d-4e9b-b1c6-0d5e8f7a9c21"),
        ("  password: {}\n  user: root", "swordfish"),
        ("  password: {}  # prod", PASSWORD),
        ("  POSTGRES_PASSWORD: {}\n", "my_db_pw"),
        ("      - MYSQL_ROOT_PASSWORD={}", "rootroot"),
        ("spring.datasource.password={}\n", "swordfish"),
        ("aws_secret_access_key = {}", MIXED[:40]),
        ('{{"apiKey": "{}", "n": 1}}', MIXED[:10]),
        ('{{"password":"{}"}}', r"a\"b-c-d"),
        (r'"{{\"client_secret\": \"{}\"}}"', MIXED[:10]),
        (r'"A=1\nDB_PASSWORD={}\nB=2"', PASSWORD),
        ('password: str = "{}"', PASSWORD),
        ("os.environ['API_KEY'] = '{}'", MIXED[:10]),
        ('token := "{}"', MIXED[:24]),
        ("connect(user='a', password='{}')", PASSWORD),
        ("Server=db;Password={};Port=1", "Pa55w0rd!"),
        ("<password>{}</password>", PASSWORD),
        ("https://x.test/a?access_token={}&page=2", MIXED[:20]),
        ("//registry.test/:_authToken={}", MIXED[:20]),
        ("curl -H 'X-Api-Key: {}'", MIXED[:20]),
        ("login --password {} --yes", PASSWORD),
        ("login --password {} --yes", "swordfish"),
        ("login --api-key={}", MIXED[:8]),
        ("mysql -uroot -p{} shop", PASSWORD),
        ("数据库密码：{}，端口 3306", "abc" + "12345"),
        ("API_KEY={}", MIXED),
    ],
)
def test_assignments(place, secret):
    assert redact(place.format(secret)) == place.format("[REDACTED:assignment]")


@pytest.mark.parametrize(
    ("place", "secret", "kind"),
    [
        ("postgres://app:{}@db:5432/shop", PASSWORD, "url-password"),
        ("redis://:{}@cache", "p@ss!", "url-password"),
        ("DATABASE_URL=mysql://root:{}@10.0.0.1/x", "secret", "url-password"),
        ("curl -H 'Authorization: Bearer {}' x", MIXED[:12], "authorization"),
        ('{{"authorization": "Basic {}"}}', "dXNlcjpw" + "dw==", "authorization"),
        ("> Proxy-Authorization: {}", MIXED[:30], "authorization"),
        ("Authorization: AWS4-HMAC-SHA256 {}", "Credential=a/b, Signature=" + HEX, "authorization"),
        ("Cookie: {}\nHost: x", "session=" + MIXED[:20], "authorization"),
        ("curl -s -u admin:{} x", PASSWORD, "authorization"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/{}", HEX[:36], "token"),
    ],
)
def test_other_kinds(place, secret, kind):
    assert redact(place.format(secret)) == place.format(f"[REDACTED:{kind}]")


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        KEY.replace("\n", "\r\n"),
        json.dumps({"private_key": KEY}),
        "\n".join(f"{number:6}→{line}" for number, line in enumerate(KEY.splitlines())),
        "\n".join(f"deploy/keys/id_rsa:{number}:+{line}" for number, line in enumerate(KEY.splitlines())),
        KEY.replace(BEGIN, BEGIN + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n"),
        KEY[:800],
        KEY[800:],
    ],
)
def test_private_keys_whole_or_in_part(text):
    redacted = redact(f"before\n{text}\nafter")
    assert redacted.count("[REDACTED:private-key]") == 1
    assert not any(line[:12] in redacted or line[-12:] in redacted for line in KEY_LINES)
    assert redacted.startswith("before\n")
    assert redacted.endswith("\nafter")


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token()",
        "password: str",
        "password: string;",
        "max_tokens=4096",
        "MAX_TOKENS=4096",
        "password = form.cleaned_data['password']",
        "login(user=user, password=password1)",
        "self.password = new_password",
        "if password == confirmation:",
        "apiKey: process.env.API_KEY,",
        "private_key: PKCS7PrivateKeyTypes,",
        'API_KEY=os.environ["API_KEY"]',
        "API_KEY=${API_KEY}",
        "API_KEY=your-key-here",
        "API_KEY=\nPORT=8080",
        'API_KEY_NAME = "OPENAI_API_KEY"',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        '"password": "Enter your password"',
        '"password": "请输入密码"',
        "PWD=/home/me/project",
        "SSH_KEY=~/.ssh/id_rsa",
        "--password PASSWORD",
        "Use the --password option to log in",
        'headers = {"Authorization": f"Bearer {token}"}',
        "postgres://app:${DB_PASSWORD}@db/shop",
        "http://localhost:8080/@scope/name git@github.com:me/repo.git",
        f"commit {HEX[:40]} sha256:{HEX[:64]} cache_key = '{HEX[:32]}'",
        "id=3f2b8c1e-7a4d-4e9b-b1c6-0d5e8f7a9c21",
        ".sk-toggleable__label-arrow task-0123456789abcdef0123456789",
        "tests/test_auth.py::test_password PASSED\n--- PASS: TestToken (0.00s)",
        f'if line.startswith("{BEGIN}"):\n    parse(line)\nelif line == "{END}":',
        "\n".join(["-----BEGIN CERTIFICATE-----", *KEY_LINES, "-----END CERTIFICATE-----"]),
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_provider_keys_but_not_placeholders():
    redactor = Redactor([" plain.key+word\n", "ollama", "", TOKENS["Zhipu"]])
    text = f"ollama plain.key+word {TOKENS['Zhipu']}"
    assert redactor.redact(text) == "ollama [REDACTED:provider-key] [REDACTED:provider-key]"


def test_a_refused_pattern_leaves_the_rest_working(capfd):
    redactor = Redactor(patterns=["(", r"工号\d+", "(?<=a)b", "x*", "[A-Z]{8}"])
    assert redactor.bad_patterns == ("(", "(?<=a)b")
    assert redactor.redact("员工号42。") == "员[REDACTED:custom]。"
    assert redactor.redact("[REDACTED:token]") == "[REDACTED:token]"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "unit", ["a", "token=", 'password="', "://a:", "sk-", "curl ", "mysql ", BEGIN, "eyJ", "--token "]
)
def test_repetitive_input_ends(unit):
    """At this size, time that grew with the square of the length would run into the test's time limit."""
    assert TOKENS["GitHub"] not in redact(unit * (200_000 // len(unit)) + "\n" + TOKENS["GitHub"])


@pytest.mark.parametrize("unit", ["token=", "password: ", 'token="', "密码：", "--token "])
@pytest.mark.parametrize("place", [0, 10, 63, 64, 500])
def test_a_line_crowded_with_names_is_hidden_to_its_end(unit, place):
    line = f"{unit * place} PASSWORD={PASSWORD} {unit * (500 - place)}"
    first, hidden, last = redact(f"before\n{line}\nafter API_KEY={MIXED[:20]}").split("\n")
    assert (first, last) == ("before", "after API_KEY=[REDACTED:assignment]")
    assert PASSWORD not in hidden
    assert hidden.endswith("[REDACTED:assignment]")
    assert len(hidden) < 1000


@pytest.mark.parametrize("text", ["token=a\n" * 500, '{"token": "the"}, ' * 500], ids=["lines", "tokenizer"])
def test_many_names_with_room_between_them_stay(text):
    assert redact(text) == text


FRAGMENTS = [
    *("PASSWORD", "token", "api_key", "=", ": ", '"', "'", "\\", " ", "\n", "@", "://", "u:", "Bearer ", "--", "密码"),
    *("Authorization: ", PASSWORD, MIXED[:40], BEGIN, END, "[REDACTED:token]", "\ud83d", "AKIA" + "Z" * 16, "[", "]"),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(st.characters(), max_size=4), max_size=14).map("".join)


@properties
@given(texts)
def test_redacting_twice_changes_nothing(text):
    redactor = Redactor(["provider-key"], [r"u:\w", r"密\C"])
    once = redactor.redact(text)
    assert redactor.redact(once) == once


@properties
@given(texts, st.sampled_from(sorted(TOKENS.values())), texts)
def test_no_surroundings_hide_a_token_from_it(before, token, after):
    assert token not in redact(f"{before} {token} {after}")
