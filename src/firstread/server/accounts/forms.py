"""The forms for signing in, setting a password, managing people and filtering the audit log."""

from collections.abc import Mapping
from typing import Any, ClassVar

from django import forms
from django.contrib.auth.forms import (
    AuthenticationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UsernameField,
)
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.views.decorators.debug import sensitive_variables

from firstread.server.accounts import services, throttle
from firstread.server.accounts.models import AuditEntry, Person
from firstread.server.pages import RenamedFields, choice_field


class SignInForm(RenamedFields, AuthenticationForm):
    """Django's form, with a throttle, an audit entry for a failure, and names in any case."""

    html_names: ClassVar[Mapping[str, str]] = {"username": "name"}
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That name and password do not match."
    }
    username = UsernameField(max_length=200)
    # The seconds to wait, if the attempt was throttled.
    retry_after: int | None = None

    def __init__(self, *args: Any, address: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.address = address

    @sensitive_variables()
    def clean(self) -> dict[str, Any]:
        if self.errors:
            raise self.get_invalid_login_error()
        name = self.cleaned_data["username"]
        person = services.find_person(name)
        # An unknown name is checked too, so that the answer takes as long.
        self.cleaned_data["username"] = person.name if person else ""
        try:
            with throttle.attempt(name, self.address):
                return super().clean()
        except throttle.ThrottledError as error:
            self.retry_after = error.seconds
            raise ValidationError(str(error)) from None
        except ValidationError:
            if person:
                AuditEntry.add("firstread", "sign-in failed", person=person.name)
            raise


class LinkForm(forms.Form):
    key = forms.CharField()


class NewPasswordForm(RenamedFields, SetPasswordForm):  # type: ignore[type-arg]
    """Sets a password without asking for the current one."""

    html_names: ClassVar[Mapping[str, str]] = {
        "old_password": "current",
        "new_password1": "password",
        "new_password2": "again",
    }
    error_messages = PasswordChangeForm.error_messages | {
        "password_mismatch": "The two new passwords differ.",
        "password_incorrect": "That is not your current password.",
    }
    user: Person

    def __init__(self, *args: Any, address: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.address = address
        for field in self.fields.values():
            field.error_messages["required"] = "Fill in every field."

    def save(self, commit: bool = True) -> Person:
        # Django saves every column, which could undo a change of role made meanwhile.
        services.set_password(self.user, self.cleaned_data["new_password1"])
        return self.user


class ChangePasswordForm(NewPasswordForm, PasswordChangeForm):
    """Asks for the current password too, and throttles guesses at it."""

    def clean_old_password(self) -> str:
        try:
            with throttle.attempt(self.user.name, self.address):
                return super().clean_old_password()
        except throttle.ThrottledError as error:
            raise ValidationError(str(error)) from None


class PeopleForm(forms.Form):
    """Any button of the People page. The services check the values, as for the command line."""

    action = choice_field(
        ("add", "link", "role", "deactivate", "reactivate", "add-token", "revoke"),
        "That is not something this page does.",
    )
    name = forms.CharField(required=False)
    role = forms.CharField(required=False)
    scope = forms.Field(required=False, widget=forms.CheckboxSelectMultiple)


_AUDIT_LOOKUPS = {
    "actor": "actor__icontains",
    "action": "action__icontains",
    "ticket": "ticket_number",
    "until": "at__date__lte",
    "before": "pk__lt",
}


class AuditFilterForm(forms.Form):
    actor = forms.CharField(label="Who", required=False, max_length=200)
    action = forms.CharField(label="What", required=False, max_length=200)
    ticket = forms.IntegerField(required=False, min_value=1)
    until = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(required=False, min_value=1, widget=forms.HiddenInput)

    def entries(self) -> QuerySet[AuditEntry]:
        """Return the matching entries, newest first. An invalid filter matches none."""
        if not self.is_valid():
            return AuditEntry.objects.none()
        given = {_AUDIT_LOOKUPS[name]: value for name, value in self.cleaned_data.items() if value}
        return AuditEntry.objects.filter(**given).order_by("-pk")
