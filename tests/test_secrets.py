import pytest

from sessiontui.secrets import KnownSecrets


@pytest.mark.parametrize(
    ("name", "content", "value"),
    [
        ("credentials.json", '{"user": "u", "accessToken": "tok-in-json"}', "tok-in-json"),
        ("secrets.yaml", "db:\n  password: pw-in-yaml\n", "pw-in-yaml"),
        (".netrc", "machine h login u password pw-in-netrc", "pw-in-netrc"),
        ("id_rsa", "-----BEGIN KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmU\n", "b3BlbnNzaC1rZXktdjEAAAAABG5vbmU"),
        (".env", "\ufeffapi_key = 'two words here'\r\n", "two words here"),
    ],
)
def test_values_are_learned_from_each_kind_of_secret_file(tmp_path, name, content, value):
    (tmp_path / name).write_text(content)
    secrets = KnownSecrets({})
    secrets.learn([tmp_path / name])
    assert value not in secrets.mask(content)


def test_ordinary_words_are_not_masked(tmp_path):
    (tmp_path / ".env").write_text(
        "URL=pg://shopapp:shopapp@h/x\nSECRET_KEY=development\nDB_USER=reader\nDB_PASS=reader"
    )
    secrets = KnownSecrets({"PWD": "/srv/shopapp", "SSH_AUTH_SOCK": "/run/agent", "KEY_FILE": "/etc/app.conf"})
    secrets.learn([tmp_path / ".env"])
    code = "from shopapp import reader  # development, /srv/shopapp, /run/agent, /etc/app.conf"
    assert secrets.mask(code) == code


@pytest.mark.parametrize(
    "template",
    ["STRIPE_KEY={}", "mysql -uroot -p{}", "curl -u admin:{} x", "the db password is {}", "пароль: {}", "pg://u:{}@h"],
)
def test_credentials_are_scrubbed_by_their_setting(template):
    assert KnownSecrets({}).scrub(template.format("correcthorse")) == template.format("[secret: removed]")


def test_ordinary_text_is_not_scrubbed():
    text = "The token is valid for 3600 s. The password is case-sensitive, SORT_KEY=created_at."
    text += " mkdir -p build; docker run -u 1000:1000 $API_KEY"
    assert KnownSecrets({}).scrub(text) == text
