"""The forms of the connectors page: its buttons, and a mailbox to connect."""

from django import forms
from django.db.models import BigIntegerField
from pydantic import ValidationError

from firstread.connectors import imap
from firstread.server.pages import choice_field

_CHOOSE_A_ROW = "Choose a row."
_SECURITY = {
    "tls": "TLS (the usual one)",
    "starttls": "STARTTLS",
    "plain": "None, for a server on this machine",
}


class MailboxForm(forms.Form):
    """A mailbox with a password. Once it is valid, `settings` has the connector's settings."""

    settings: imap.Settings

    host = forms.CharField(max_length=253, label="Mail server")
    username = forms.CharField(max_length=320, label="User name")
    password = forms.CharField(
        max_length=1_000, strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )
    folder = forms.CharField(max_length=500, required=False, initial="INBOX")
    security = forms.ChoiceField(choices=_SECURITY, required=False, label="Encryption")
    port = forms.IntegerField(min_value=1, max_value=65_535, required=False)

    def clean(self) -> None:
        if self.errors:
            return
        written = {name: value for name, value in self.cleaned_data.items() if value}
        folders = [written.pop("folder", "INBOX")]
        try:
            self.settings = imap.Settings(type="imap", folders=folders, **written)
        except ValidationError as error:
            # Its own text would quote the password.
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise forms.ValidationError(f"The mailbox was not connected: {cause}.") from None


class ChannelForm(forms.Form):
    action = choice_field(("release", "hold"), "Choose to release a channel, or to hold it.")
    name = forms.CharField(required=False)


class ResolveForm(forms.Form):
    """What to do with a stuck delivery, or with a disagreement ("looked")."""

    action = choice_field(("send", "send-all", "give-up", "looked"), "Choose what to do.")
    number = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=BigIntegerField.MAX_BIGINT,
        error_messages=dict.fromkeys(("invalid", "min_value", "max_value"), _CHOOSE_A_ROW),
    )

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("action") != "send-all" and data.get("number") is None:
            raise forms.ValidationError(_CHOOSE_A_ROW)
