import pytest

from gemmamem.text.credentials import blanked, find_credentials
from tests.support import TOKEN


@pytest.mark.parametrize(
    "typed",
    [
        "DB_PASS={}",
        'password   = "{}"',
        "my password is {}",
        "curl -u me:{}",
        "mysql --password {}",
        "pg://u:p@{}@db",
    ],
)
def test_what_may_be_a_credential_is_blanked(typed):
    assert "Xk29" not in blanked(typed.format("Xk29dkLq"))


@pytest.mark.parametrize(
    "text",
    [
        f"token {TOKEN}",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "AIza" + "SyA1234567890abcdefghijklmnopqrstuv",
        "sk-" + "proj-abcDEF1234567890abcdef12",
        "-----BEGIN RSA " + "PRIVATE KEY----- MIIEow",
        "postgres://app:" + "hunter2@db.example.com/shop",
        "API_KEY   = 123e4567-" + "e89b-12d3-a456-426614174000",
        "Authorization: Basic " + "dXNlcjpwYXNzd29yZDEyMw==",
        "DB_PASSWORD=" + "Tr0ub4dor3xyz!",
    ],
)
def test_credentials_are_found(text):
    assert len(find_credentials(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "The API key is in OPENAI_API_KEY",
        "The auth token is base64encoded",
        "The secret is prod-db-password-2",
        "token = get_token_v2_cached()",
        "Connect to postgres://app:${PASSWORD}@db/shop or http://localhost:3000/@me",
        "Clone git@github.com:org/repo.git at 3fa2b1c93fa2b1c93fa2b1c93fa2b1c93fa2b1c9",
        "Use sk-learn-compatible-estimators-only and the task-runner-configuration-file",
    ],
)
def test_talk_about_credentials_is_no_credential(text):
    assert find_credentials(text) == []
