"""What a provider's error means: try again, fail this case, or stop the run."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.text import one_line, parse_json
from pytest_cricket.models.formats.api import error_fields
from pytest_cricket.models.providers.access import Access
from pytest_cricket.models.retrying import TransientError, may_retry, retry_after

_QUOTA_SPENT = re.compile(
    "insufficient_quota|credit.balance|billing_(error|not_active|hard_limit)|spend_limit|usage limits|PerDay"
    "|(Budget|Key) limit exceeded|budget_exceeded"
)
_BAD_KEY = re.compile("API_KEY_INVALID|API key not valid|valid API key|invalid_api_key")
_BAD_MODEL = re.compile(
    r"model_(not_found|decommissioned)|invalid.model|unknown model|not a valid model|model identifier is invalid"
    r"|model\W.{0,80}(does not exist|not found|has been (deprecated|retired|shut down))",
    re.IGNORECASE,
)
_BAD_PARAMETER = re.compile(
    "(unsupported|unknown|unrecognized)[_ ](parameter|value|name|field|request.argument)|extra inputs are not"
    "|not support",
    re.IGNORECASE,
)
# These errors depend on the question, so the next question may well succeed.
_ABOUT_THE_PROMPT = re.compile(
    r"context.(length|window|limit|size)|too (long|many tokens)|^(messages|input|prompt)\b|\broles?\b"
    "|limit was reached|tool_use_failed|json_validate_failed",
    re.IGNORECASE,
)
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"([0-9]+(?:\.[0-9]+)?)s"')


def classify_error(
    status: int,
    headers: Mapping[str, str],
    text: str,
    name: str,
    access: Access,
    params: Collection[str],
    retirement: str,
) -> Exception:
    """`retirement` is the notice to show if the provider no longer serves the model."""
    error = error_fields(parse_json(text))
    message = str(error.get("message") or text)
    upstream = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    detail = f"HTTP {status}: {one_line(f'{message}: {upstream}' if upstream else message, 300)}"
    wait = retry_after(headers)
    if wait is None and (delay := _RETRY_DELAY.search(text)):
        wait = float(delay[1])
    if status == 402 and wait is not None:  # OpenRouter limits what the calls in flight may cost.
        return TransientError("HTTP 402", detail, throttles=True, retry_after=wait)
    if status == 402 or (status < 500 and _QUOTA_SPENT.search(text)):
        return RunStopped(f"The quota or credit for {name} is spent. {detail}")
    if status in (404, 410) or (status == 400 and _BAD_MODEL.search(text)) or "is now the Agent API" in message:
        advice = retirement or "Check the model's name and the URL."
        return UsageError(f"{access.safe_url} does not serve {name}. {advice} {detail}")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(text)):
        key = f"the key in {access.variable}" if access.variable else "a call with no key (set 'key-env')"
        return UsageError(f"{access.safe_url} refused {key} for {name}. {detail}")
    if status in (400, 422) and _about_a_parameter(error, message, text, params):
        return UsageError(f"{name} does not accept its params. {detail}")
    if (status >= 500 or status in (408, 409, 429)) and may_retry(headers):
        return TransientError(f"HTTP {status}", detail, throttles=status == 429, retry_after=wait)
    return CaseError(f"HTTP {status}", detail)


def _about_a_parameter(error: Mapping[str, Any], message: str, text: str, params: Collection[str]) -> bool:
    named = str(error.get("param") or "")
    if any(map(_ABOUT_THE_PROMPT.search, (message, named, str(error.get("code"))))):
        return False
    mentioned = set(re.findall(r"\w+", message)).intersection(params)
    return bool(named or mentioned or _BAD_PARAMETER.search(text))
