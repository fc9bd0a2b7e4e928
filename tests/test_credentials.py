import pytest

from gemmamem.credentials import blanked, find_credentials, redacted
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
    "typed",
    [
        "The staging database password is {}",
        "The password for the staging database is {}.",
        "The admin password was changed to {}",
        "Log in as admin with password `{}`",
        "The deploy token is {}",
        "Passphrase: {}",
        "The staging password is: {}",
        "The staging password is currently {}",
        "DB_PASS: {}",
        "curl.exe -u admin:{} localhost",
        "Set DB_PASS={} first",
        "curl -u admin:{} https://ci.example.com",
        "curl -s https://ci.example.com --user 'admin:{}'",
        "mysql -u root -p{} shop",
        "mysqldump --password {} shop",
        "sshpass -p {} ssh deploy@box",
        "docker login -u ci -p {}",
        "redis-cli -h cache -a {}",
        "Das Passwort ist {}",
    ],
)
def test_a_short_password_is_found_in_a_sentence_or_a_command(typed):
    assert redacted(typed.format("Xk29" + "fjs8Lq7"), "{}") == typed
    assert find_credentials(typed.format("$DB_PASSWORD")) == []


@pytest.mark.parametrize(
    "password", ["hunter2", "Summer2026!", "p@ssword", "84920173", "Xk29.fjs8"]
)
def test_a_password_that_a_person_chose_is_found(password):
    assert redacted("curl -u ana:supersecret localhost", "X") == "curl -u ana:X localhost"
    assert redacted(f"The wifi password is {password}", "X") == "The wifi password is X"
    assert redacted(f"curl -u ana:{password} localhost", "X") == "curl -u ana:X localhost"


@pytest.mark.parametrize(
    "text",
    [
        "The password is in 1Password",
        "Where to find the password: 1Password",
        "Each password is argon2id hashed, and the token is OAuth2",
        "The password is 12-character at least",
        "The password for staging is rotated every 90 days",
        "Run docker run -u 100000:100000 image",
        "Call it with curl -u user:password or curl -u <user>:<token>",
        "Connect with mysql -u root -p shop2026",
        "The signing key is Ed25519",
        "Test the login form with pytest -p xdist2",
        "After aws sso login -p staging2 run the deploy",
        "The governance token is ERC20Votes",
        "The minimum length of the password is 12chars",
        "Second pass = stage2",
        "All tests pass: 123456 assertions",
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
    assert redacted(typed.format("Vq7Lm2" + "Rz9Xt4Wb8"), "{}") == typed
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
    assert redacted(typed, "X") == shown
