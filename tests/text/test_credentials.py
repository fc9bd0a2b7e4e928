import pytest

from gemmamem.text.credentials import blanked, find_credentials, withheld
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
        "密码每个月更换一次",
        "Le mot de passe est dans le coffre numéro 2",
        "La clave es prod-db-password-2",
        "token = get_token_v2_cached()",
        "Connect to postgres://app:${PASSWORD}@db/shop or http://localhost:3000/@me",
        "Clone git@github.com:org/repo.git at 3fa2b1c93fa2b1c93fa2b1c93fa2b1c93fa2b1c9",
        "Use sk-learn-compatible-estimators-only and the task-runner-configuration-file",
    ],
)
def test_talk_about_credentials_is_no_credential(text):
    assert find_credentials(text) == []


@pytest.mark.parametrize(
    "typed",
    [
        "测试数据库的密码：{}",
        "数据库密码是{}。",
        "本番のパスワードは{}です",
        "APIキー: {}",
        "비밀번호는 {} 입니다",
        "Das Passwort lautet {}",
        "Das Token ist {}",
        "API-Schlüssel = {}",
        "Le mot de passe de la base\u00a0: {}",
        "La CONTRASEÑA de la base de datos es {}",
        "A senha do banco é {}",
        "La password è {}",
        "Пароль от базы: {}",
        "كلمة المرور: {}",
    ],
)
def test_a_label_counts_in_any_major_language(typed):
    assert withheld(typed.format("Vq7Lm2" + "Rz9Xt4Wb8"), "{}") == typed
    assert "Xk29" not in blanked(typed.format("Xk29dkLq"))
    assert find_credentials(typed.format("$DB_PASSWORD")) == []


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("a\\_b " + TOKEN.replace("_", "\\_") + " c\\_d", "a\\_b X c\\_d"),
        (f"_{TOKEN}_", "_X_"),
        ("__AKIA" + "Q7" * 8 + "__", "__X__"),
        ("DB\\_PASSWORD=k9\\_Tr4v\\*Lx82mq", "DB\\_PASSWORD=X"),
        ("**Password:** k9Tr4vLx82mqZ", "**Password:** X"),
        ("**Password**: k9Tr4vLx82mqZ", "**Password**: X"),
    ],
)
def test_markdown_hides_no_credential(typed, shown):
    assert withheld(typed, "X") == shown
