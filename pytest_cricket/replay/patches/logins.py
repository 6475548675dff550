"""Stand-in credentials for AWS and Google Cloud, so that a machine with no login can replay.

Their libraries find credentials in files and metadata services as well as in variables, so a placeholder variable is
not enough. Real credentials are always preferred. A stand-in is given only to code that is being recorded, and only if
the cassettes were recorded with a login to that cloud.
"""

import os
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from pytest_cricket.files import write_atomically
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.calls.scopes import unrecorded
from pytest_cricket.replay.patches.clients import Patch
from pytest_cricket.replay.storage.secrets import AWS_KEY_ID, AWS_SECRET_KEY, KEYS_FOLDER, placeholder_key

_AWS, _GOOGLE = f"{KEYS_FOLDER}/aws-login", f"{KEYS_FOLDER}/google-login"


def patch_botocore(recorder: Recorder, patch: Patch, credentials: Any) -> None:
    real = credentials.CredentialResolver.load_credentials
    real_renew = credentials.RefreshableCredentials.get_frozen_credentials

    def load_credentials(resolver: Any) -> Any:
        if not recorder.open_scopes():
            return real(resolver)
        stand_in = credentials.Credentials(placeholder_key(AWS_KEY_ID), placeholder_key(AWS_SECRET_KEY))
        if has_placeholders := os.environ.get(AWS_KEY_ID) == stand_in.access_key:
            resolver.remove("env")  # They must not shadow a profile or a role.
        with unrecorded():
            found = real(resolver)
        if found:
            _remember_login(recorder, _AWS)
            return found
        return stand_in if has_placeholders or _recorded_login(recorder, _AWS) is not None else None

    def get_frozen_credentials(login: Any) -> Any:
        with unrecorded():  # A role or a single sign-on is renewed here.
            return real_renew(login)

    patch(credentials.RefreshableCredentials, "get_frozen_credentials", get_frozen_credentials)
    patch(credentials.CredentialResolver, "load_credentials", load_credentials)


def patch_google_auth(recorder: Recorder, patch: Patch, auth: Any) -> None:
    real = auth.default

    def default(*arguments: Any, **options: Any) -> Any:
        if not recorder.open_scopes():
            return real(*arguments, **options)
        # The project's id is remembered, because it is in the path of every call to Vertex.
        recorded_project = _recorded_login(recorder, _GOOGLE)
        try:
            with nullcontext() if recorded_project is None else unrecorded():
                found, project = real(*arguments, **options)
        except auth.exceptions.DefaultCredentialsError:
            if recorded_project is None:
                raise
            return _google_stand_in(), recorded_project or None
        _remember_login(recorder, _GOOGLE, project or "")
        return found, project

    patch(auth, "default", default)


PATCHERS: dict[str, Callable[[Recorder, Patch, Any], None]] = {
    "botocore.credentials": patch_botocore,
    "google.auth": patch_google_auth,
}


def _google_stand_in() -> Any:
    from google.oauth2.credentials import Credentials

    stand_in: Any = Credentials(placeholder_key("GOOGLE_APPLICATION_CREDENTIALS"))  # type: ignore[no-untyped-call]
    stand_in.refresh = lambda request: None
    return stand_in


def _recorded_login(recorder: Recorder, name: str) -> str | None:
    stored = recorder.cassettes.read(name) if recorder.cassettes.mode in ("missing", "none") else None
    return None if stored is None else stored.decode(errors="replace").strip()


def _remember_login(recorder: Recorder, name: str, project: str = "") -> None:
    if recorder.cassettes.mode in ("missing", "all") and _recorded_login(recorder, name) != project:
        write_atomically(recorder.cassettes.root / name, project)
