from datetime import timedelta

import pytest
from django.test import Client, override_settings
from django.utils import timezone

from firstread.errors import InputError
from firstread.server.accounts import throttle
from firstread.server.accounts.forms import NewPasswordForm
from firstread.server.accounts.models import AuditEntry, Person, SignInFailure, SignInLink
from firstread.server.accounts.services import (
    add_person,
    create_sign_in_path,
    deactivate,
    delete_expired_sign_ins,
    reactivate,
)
from firstread.server.config import public_url

PASSWORD = "quiet harbour lantern"
NEW = {"password": "seven green kettles", "again": "seven green kettles"}


def browser(address="127.0.0.1"):
    return Client(headers={"host": "127.0.0.1"}, REMOTE_ADDR=address)


def sign_in(client, name="sam", password=PASSWORD, **more):
    return client.post("/sign-in", {"name": name, "password": password, **more})


def is_in(client):
    return client.get("/account").status_code == 200


@pytest.fixture
def sam():
    person = add_person("sam", "agent", "lead")
    person.set_password(PASSWORD)
    person.save()
    return person


def test_a_password_signs_in_and_signing_out_ends_it(sam):
    client = browser()
    assert sign_in(client, " Sam ", next="/held").url == "/held"
    assert is_in(client)
    client.post("/sign-out")
    assert not is_in(client)


@pytest.mark.parametrize("elsewhere", ["https://example.invalid/", "//example.invalid", "people"])
def test_signing_in_never_leads_off_the_board(sam, elsewhere):
    assert sign_in(browser(), next=elsewhere).url == "/"


def test_someone_who_is_signed_in_skips_the_form_and_can_sign_in_as_another(sam, signed_in):
    client = signed_in("lead")
    assert client.get("/sign-in?next=/held").url == "/held"
    sign_in(client)
    assert "signed in as <b>sam" in client.get("/account").text


@pytest.mark.parametrize(("name", "password"), [("SAM", "wrong"), ("SAM", ""), ("x" * 300, "x")])
def test_a_failed_sign_in_keeps_the_name_and_the_next_page(sam, name, password):
    page = sign_in(browser(), name, password, next="/held").text
    assert page.count("That name and password do not match.") == 1
    assert f'value="{name}"' in page and 'value="/held"' in page


def test_sign_ins_failures_for_real_names_and_new_passwords_are_audited(sam):
    sign_in(browser(), "nobody")
    sign_in(browser(), password="wrong")
    sign_in(browser())
    (client := browser()).get(create_sign_in_path(sam))
    client.post("/account", NEW)
    entries = AuditEntry.objects.order_by("pk").values_list("actor", "action", "detail")
    assert list(entries)[-5:] == [
        ("lead", "person added", {"person": "sam", "role": "agent"}),
        ("firstread", "sign-in failed", {"person": "sam"}),
        ("sam", "signed in", {"by": "password"}),
        ("sam", "signed in", {"by": "link"}),
        ("sam", "password set", {}),
    ]


def test_a_name_is_throttled_from_every_address_until_the_window_passes(sam):
    for number in range(throttle.TRIES_BY_NAME):
        assert sign_in(browser(f"192.0.2.{number}"), "SAM", "wrong").status_code == 400
    refused = sign_in(browser())
    assert (refused.status_code, "Retry-After" in refused) == (429, True)
    SignInFailure.objects.update(at=timezone.now() - throttle.WINDOW)
    assert sign_in(browser()).status_code == 302
    delete_expired_sign_ins()
    assert not SignInFailure.objects.exists()


def test_an_address_is_throttled_across_names_and_a_success_does_not_clear_it(sam, monkeypatch):
    monkeypatch.setattr(throttle, "TRIES_BY_ADDRESS", 2)
    tries = [("ann", 400), ("sam", 302), ("bob", 400), ("sam", 429)]
    for number, (name, status) in enumerate(tries):
        assert sign_in(browser(f"2001:db8::{number}"), name).status_code == status
    assert sign_in(browser("192.0.2.1")).status_code == 302


def test_a_password_typed_as_a_name_is_not_kept(sam):
    sign_in(browser(), PASSWORD, "sam")
    assert PASSWORD not in str([*SignInFailure.objects.values(), *AuditEntry.objects.values()])


def test_a_link_is_kept_hashed_and_works_once(sam):
    path = create_sign_in_path(sam)
    assert path.partition("=")[2] not in str(SignInLink.objects.values().get())
    browser().head(path)
    assert (client := browser()).get(path).url == "/"
    assert is_in(client)
    assert browser().get(path).status_code == 403


def test_an_expired_or_replaced_link_is_refused(sam):
    replaced, expired = create_sign_in_path(sam), create_sign_in_path(sam)
    assert browser().get(replaced).status_code == 403
    SignInLink.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert browser().get(expired).status_code == 403


def test_a_preview_does_not_use_up_a_public_link(sam):
    path, client = create_sign_in_path(sam), browser()
    with override_settings(PUBLIC_URL="https://desk.example.invalid"):
        assert "Sign in as sam" in client.get(path).text
        assert not is_in(client)
        client.post(path)
    assert is_in(client)


def test_changing_a_password_needs_the_current_one_and_ends_other_sessions(sam):
    sign_in(here := browser())
    sign_in(there := browser())
    assert here.post("/account", NEW | {"current": "wrong"}).status_code == 400
    assert here.post("/account", NEW | {"current": PASSWORD}).status_code == 302
    assert (is_in(here), is_in(there)) == (True, False)


def test_guesses_at_the_current_password_are_throttled(sam):
    sign_in(client := browser())
    for _ in range(throttle.TRIES_BY_NAME):
        assert "not your current" in client.post("/account", NEW | {"current": "wrong"}).text
    assert "Too many wrong" in client.post("/account", NEW | {"current": PASSWORD}).text


def test_setting_a_password_does_not_undo_a_change_of_role_made_meanwhile(sam):
    form = NewPasswordForm(sam, NEW, address="")
    assert form.is_valid()
    Person.objects.update(role="auditor")
    form.save()
    assert Person.objects.get().role == "auditor"


def test_a_link_replaces_a_forgotten_password_once(sam):
    (client := browser()).get(create_sign_in_path(sam))
    assert [client.post("/account", NEW).status_code for _ in range(2)] == [302, 400]
    assert sign_in(browser(), password=NEW["password"]).status_code == 302


def test_weak_or_mistyped_passwords_are_refused(signed_in):
    client = signed_in(name="samantha.jones")
    for password, cause in {
        "short": "too short",
        "password1234": "too common",
        "839201748392": "numeric",
        "samantha.jones1": "too similar",
    }.items():
        answer = client.post("/account", {"password": password, "again": password})
        assert (answer.status_code, cause in answer.text) == (400, True)
    assert "differ" in client.post("/account", NEW | {"again": "x"}).text


def test_deactivating_ends_sessions_links_and_the_password_for_good(sam):
    sign_in(client := browser())
    path = create_sign_in_path(sam)
    deactivate("sam", "lead")
    reactivate("sam", "lead")
    assert not is_in(client)
    assert (browser().get(path).status_code, sign_in(browser()).status_code) == (403, 400)


def test_a_live_update_after_the_session_ends_goes_to_sign_in_as_a_whole_page():
    headers = {"HX-Request": "true", "Referer": "http://127.0.0.1/held"}
    assert browser().get("/", headers=headers)["HX-Redirect"] == "/sign-in?next=/held"


def test_the_public_url_is_an_origin():
    assert public_url("HTTPS://Desk.Example.invalid:443/") == "https://desk.example.invalid"
    for written in ("desk.example.invalid", "https://example.invalid/desk", "http://a:b"):
        with pytest.raises(InputError, match="FIRSTREAD_URL"):
            public_url(written)
