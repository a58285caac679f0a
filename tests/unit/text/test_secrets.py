"""All of these secrets are invented. Each stands between « and »."""

import re

import pytest

from troth._text.secrets import SECRET, find_secrets, hide, hide_in, is_secret_name, question_in

SECRETS = """\
My API key is «sk-test-4f9a8b7c6d5e», keep it safe
found «ghp_a1B2c3D4e5F6g7H8» in the log
my ssn is «123 45 6789»
my social is «123-45-6789»
my password is «sunshine».
my password is «correct horse battery staple»
my wifi password is "«blue moon 7»"
I changed my password to «Dragon77» yesterday
My new password will be «Tulip99»
my password, by the way, is «hunter2»
the password for my bank account is now «p@ssw0rd»
«hunter2» is my password
I use «4921» as the garage PIN, I think
my pin's «4921»
the alarm code is «7731»
login is bob and pw is «hunter2»
export OPENAI_API_KEY=«abcd1234efgh»
{"password": "«swordfish»", "user": "x"}
dbPassword = '«swordfish»'
postgres://bob:«s3cret»@db/x
Authorization: Basic «dXNlcjpwYXNzd29yZA==»
Authorization: Bearer «a8f3k2m9x7q1z5»
card «4111 1111 1111 1111» exp 12/29 cvv «123»
my card number is «4111-1111-1111-1112»
pay «DE89 3704 0044 0532 0130 00» today
my passport is «X1234567»
my national insurance number is «QQ 12 34 56 C»
my seed phrase is «apple river stone cloud maple»
Mein Passwort ist «Sonne123»
我的密码是«abc12345»，别忘了
""".splitlines()

ORDINARY = """\
I forgot my password
my password is too weak
my password was compromised
the password is stored in 1Password
1Password is my password manager
password is case sensitive
passwords are annoying things
The password must be 12 characters
the API key is invalid
the secret is butter
Secret 2024 plans
the token is 500 characters long
The pin is 10mm long
My credit card is 2000 over the limit
Social security is 1200 a month
I renewed my passport 2019
call 555-123-4567 about order 4111111111111112
spinning 300 times
""".splitlines()


@pytest.mark.parametrize("marked", SECRETS)
def test_a_secret_is_found_and_nothing_else(marked):
    text = re.sub("[«»]", "", marked)
    hidden = hide(text, find_secrets(text))
    assert hidden == re.sub("«.*?»", SECRET, marked)
    assert hide(hidden, find_secrets(hidden)) == hidden


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_talk_has_none(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    ("asked", "answer", "hidden"),
    [
        ("Thanks. What is your PIN?", "It's 4921", f"It's {SECRET}"),
        ("What's the wifi password?", "sunshine", SECRET),
        ("Did you reset your password?", "Yesterday", "Yesterday"),
        ("Your PIN is set. What year was it?", "2019", "2019"),
    ],
)
def test_a_bare_answer_is_one_if_it_was_asked_for(asked, answer, hidden):
    assert hide(answer, find_secrets(answer, question_in(asked))) == hidden


def test_json_is_searched_by_key_and_by_value():
    assert is_secret_name("wifi_password") and not is_secret_name("password_manager")
    value = {"accessToken": "x", "notes": ["pin: 4921", 4111111111111111, 7]}
    assert hide_in(value) == {"accessToken": SECRET, "notes": [f"pin: {SECRET}", SECRET, 7]}
