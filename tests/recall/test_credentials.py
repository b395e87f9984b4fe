"""Text that looks like a credential. The samples are put together here, so no scanner trips."""

import pytest

from recall import credentials

RANDOM = "q7Xk2Lm9Pz4Rt8Vw1Bn5Cd3Fg6Hj0Ks2Ya4Ue"


@pytest.mark.parametrize(
    "text",
    [
        "ghp_" + RANDOM,
        "github_pat_11" + RANDOM,
        "glpat-" + RANDOM,
        "sk-ant-api03-" + RANDOM,
        "sk-proj-" + RANDOM,
        "sk-" + RANDOM,
        "sk_live_" + RANDOM,
        "AIza" + RANDOM,
        "AKIA" + RANDOM.upper()[:16],
        "ghp_" + "x" * 36,
        "xoxb-1234567890-" + RANDOM,
        "npm_" + RANDOM[:36],
        f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
        "-----BEGIN RSA " + "PRIVATE KEY-----",
        "postgres://app:" + "tr0ub4dor@db.internal/app",
        "redis://:" + "hunter2@cache",
        "Authorization: Bearer " + RANDOM,
        "DB_PASSWORD=" + "hunter2hunter2",
        "the api key is " + RANDOM,
        "API key " + RANDOM,
        "-H 'Authorization: Basic " + "YWRtaW46czNjcjN0cGFzcw=='",
        "mysql -u root -p" + "S3cr3tPass99",
        "password=" + "Summer-2024",
        "password: " + "correcthorsebatterystaple",
        "the admin password is " + "hunter2",
        "postgres://app:" + "app@db.internal/dev",
        f'"client_secret": "{RANDOM}"',
    ],
)
def test_a_credential_is_found_on_its_line(text):
    (finding,) = credentials.findings("x.md", f"One line.\nUse {text} to deploy.")
    assert finding.line == 2
    assert text[-8:] not in finding.message
    masked = credentials.masked(f"One line.\nUse {text} to deploy.")
    assert text not in masked
    assert masked.startswith("One line.\nUse ")
    assert masked.endswith(" to deploy.")
    assert credentials.kind_in(masked) is None


@pytest.mark.parametrize(
    ("head", "line_end", "tail"),
    [
        ("", "\n", "-----END RSA PRIVATE KEY-----"),
        ("Proc-Type: 4,ENCRYPTED\n", "\n", "-----END RSA PRIVATE KEY-----"),
        ("", "\\n", ""),
        ("", "\n> ", ""),
    ],
)
def test_masking_takes_the_whole_of_a_private_key(head, line_end, tail):
    key = "-----BEGIN RSA " + f"PRIVATE KEY-----{line_end}{head}{(RANDOM + line_end) * 3}{tail}"
    masked = credentials.masked(f"Before {key} after.")
    assert RANDOM not in masked
    assert masked.endswith(" after.")


@pytest.mark.parametrize(
    "text",
    [
        "Never log a password or token.",
        "The token is refreshed every hour.",
        "The password is in 1Password.",
        "Set API_KEY=$OPENAI_API_KEY in CI.",
        "token: <your-token-1>",
        "The secret is STRIPE_KEY_V2.",
        "token = os.environ['T2']",
        "The password is base64-encoded.",
        "Tokens start with ghp_ or sk-ant-.",
        "Use sk-learn-style-estimators-in-v2-pipelines.",
        "Connect to postgres://postgres:postgres@localhost/dev",
        "Clone https://user:${TOKEN}@git.example/a.git",
        "Fixed in commit 3f786850e387550fdab836ed7e6dc881de23001b.",
        "Each password is argon2id hashed",
        "The token is base64encoded",
        "Use postgres://app:app@localhost/dev",
        "password: required",
        "password: hashedPasswordFromTheForm",
        "Run mysql -u root -p --protocol=tcp4",
        "The private key is ~/.ssh/id_ed25519.",
    ],
)
def test_talk_about_credentials_passes(text):
    assert credentials.kind_in(text) is None


def test_config_prints_no_password(box):
    url = "postgresql://me:{}@db/queue"
    box.write(box.home / ".recall/config.toml", f'tasks.database = "{url.format("s3cretpw9")}"\n')
    assert url.format("[redacted]") in box.recall("config").out
    assert "s3cretpw9" not in box.recall("config", "--json").out
