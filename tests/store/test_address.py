"""No form of URL, right or wrong, gets its password shown. Nothing here connects."""

from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dibs.errors import StoreUnavailable
from dibs.store.postgres import address

FORMS = [
    "postgresql://me:{}@127.0.0.1:1/db",
    "postgres://me:{}@127.0.0.1",
    "postgresql://127.0.0.1:1/db?password={}",
    "postgresql://127.0.0.1:1?password={}",
    "postgresql://127.0.0.1?user=me&password={}&sslmode=disable",
    "postgresql+psycopg://me:{}@127.0.0.1/db",
    "postgresql:/me:{}@127.0.0.1/db",
    "postgresql://me:{}/db@127.0.0.1",
    "me:{}@127.0.0.1/db",
    "host=127.0.0.1 password={} dbname=db",
    "host=127.0.0.1 password='{}'",
    "host= password={}",
    "host=127.0.0.1;Password={}",
    "host=me:{}@127.0.0.1",
    "dbname=postgresql://me:{}@127.0.0.1/db",
]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=150)
@given(st.text("@/:?#&=%' \\[],\0\udc80", max_size=3))
def test_no_part_of_a_password_gets_where_libpq_would_quote_it(form, middle):
    try:
        parameters = address.parse(form.format(f"SECRET{middle}SECRET"))
    except StoreUnavailable as error:
        shown = f"{error} {error.__context__}"
    else:
        shown = str({key: value for key, value in parameters.items() if key != "password"})
    assert "SECRET" not in shown


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_any_password_is_accepted_once_escaped(password):
    for form in FORMS[:5]:
        assert address.parse(form.format(quote(password, safe="")))["password"] == password


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me%40corp:x@a:1,b:2/db?sslmode=verify-full",
        "postgresql://[::1]:5432/db?user=me@corp",
        "postgresql:///db?host=/run/postgresql",
        "postgresql://",
        "host=/cloudsql/shop:region:main user=me@corp",
        "service=dibs",
    ],
)
def test_unusual_addresses_are_accepted(url):
    assert address.describe(address.parse(url))
