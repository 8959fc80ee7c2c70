"""What went wrong with a call to a model, and whose fault that is."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Literal

from companion.core.messages import Message
from companion.core.text import quote
from companion.providers.lenient import Json, dig
from companion.providers.provider import Provider

Cause = Literal["balance", "key", "rate_limit", "network", "server"]

_DETAIL_CHARS = 4000

# Vendors disagree on the status for these: an empty account is 400, 402, 403 or 429, and a bad key may be 200.
_NO_BALANCE = re.compile(
    r"insufficient[ _](?:\w+[ _])?(?:balance|quota|credit|fund)|credit balance|arrearage|余额不足|额度不足|欠费",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(
    r"(?:invalid|incorrect)[ _-](?:x-)?api[ _-]?key|api key not valid|authentication[ _](?:failed|error)"
    r"|身份验证失败|令牌已过期|无效的令牌",
    re.IGNORECASE,
)
_TOO_FAST = re.compile(r"rate[ _]limit|too many requests|频率|并发", re.IGNORECASE)

_HEADLINES: dict[Cause | None, Message] = {
    "balance": Message("The account at {host} has no balance left", "{host} 的账户余额不足"),
    "key": Message("{host} did not accept the API key", "{host} 不接受该 API 密钥"),
    "rate_limit": Message("{host} is limiting the rate of requests", "{host} 正在限制请求频率"),
    "network": Message("The connection to {host} failed", "连接 {host} 失败"),
    "server": Message("{host} gave no usable answer", "{host} 没有返回可用的结果"),
    None: Message("{host} refused the request", "{host} 拒绝了该请求"),
}
_WITH_DETAIL = Message("{headline} ({detail}).", "{headline}（{detail}）。")


class ModelError(Exception):
    """`cause` is None when the fault lies with this request or model, and the provider itself is well."""

    def __init__(
        self,
        reason: str,
        cause: Cause | None,
        message: Message,
        *,
        status: int = 0,
        detail: str = "",
        transient: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message.en)
        self.reason = reason
        self.cause = cause
        self.message = message
        self.status = status
        self.detail = detail  # the provider's own words, without its secrets
        self.transient = transient
        self.retry_after = retry_after
        self.tools_refused = False


def failure(provider: Provider, cause: Cause, detail: Message | str, *, transient: bool = False) -> ModelError:
    shown = quote(_without_secrets(provider, detail)) if isinstance(detail, str) else detail
    return ModelError("llm_error", cause, _message(provider, cause, shown), transient=transient)


def timeout(provider: Provider, seconds: float) -> ModelError:
    message = Message("{host} did not finish within {seconds:g} s.", "{host} 未能在 {seconds:g} 秒内完成回复。")
    return ModelError("llm_timeout", "network", message.format(host=provider.host, seconds=round(seconds, 1)))


def refusal(provider: Provider, status: int, body: Json | str, headers: Mapping[str, str]) -> ModelError:
    """The failure that an answer reports, by its status or in its body."""
    code, words = _explanation(body) if isinstance(body, dict) else ("", body)
    if status == 200 and re.fullmatch("[45][0-9][0-9]", code):
        status = int(code)
    detail = _without_secrets(provider, f"{words} [{code}]" if code and code != str(status) else words)
    cause = _cause(status, detail)
    return ModelError(
        "llm_error" if status == 200 else f"llm_http_{status}",
        cause,
        _message(provider, cause, quote(f"HTTP {status}: {detail}").removesuffix(":")),
        status=status,
        detail=detail,
        transient=cause in ("rate_limit", "server"),
        retry_after=_retry_after(headers),
    )


def reports_error(body: Json) -> bool:
    """Whether a body or event that came with HTTP 200 is an error all the same."""
    codes = body.get("code"), dig(body, "base_resp", "status_code")
    return bool(
        body.get("error")
        or dig(body, "response", "error")
        or body.get("type") in ("error", "response.failed")
        or body.get("success") is False
        or any(code not in (None, "", 0, "0", 200, "200") for code in codes)
    )


def _explanation(body: Json) -> tuple[str, str]:
    error = body.get("error") or dig(body, "response", "error") or body.get("base_resp") or body
    if not isinstance(error, dict):
        return "", f"{error} {body.get('message', '')}".strip()

    def first(*names: str) -> str:
        return str(next(filter(None, map(error.get, names)), ""))

    return first("code", "status_code", "type"), first("message", "msg", "status_msg", "detail")


def _cause(status: int, detail: str) -> Cause | None:
    if status == 402 or _NO_BALANCE.search(detail):
        return "balance"
    if status in (401, 403) or (status < 429 and _BAD_KEY.search(detail)):
        return "key"
    if status == 429 or (status == 200 and _TOO_FAST.search(detail)):
        return "rate_limit"
    return "server" if status in (200, 408) or status >= 500 else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", value):
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(mktime_tz(date) - time.time(), 0) if date else None
    except (ValueError, OverflowError):
        return None


def _message(provider: Provider, cause: Cause | None, detail: Message | str) -> Message:
    return _WITH_DETAIL.format(headline=_HEADLINES[cause].format(host=provider.host), detail=detail)


def _without_secrets(provider: Provider, text: str) -> str:
    """Servers echo the key that they reject."""
    for secret in sorted(provider.secrets, key=len, reverse=True):
        text = text.replace(secret, "…")
    short_key_or_login = rf"(?<!\w){re.escape(provider.api_key)}(?!\w)|(?<=://)[^/@\s]++(?=@)"
    return re.sub(short_key_or_login, "…", text[:_DETAIL_CHARS])
