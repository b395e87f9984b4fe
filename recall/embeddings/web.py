"""JSON over HTTP, for the providers that are servers."""

import ipaddress
import time
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from recall import credentials
from recall.embeddings.model import Unavailable

if TYPE_CHECKING:
    import httpx

_CONNECT_SECONDS, _SEARCH_SECONDS, _BUILD_SECONDS = 3, 10, 300
_BUSY = (429, 502, 503, 504)
_INVALID = (400, 413, 422)
_RETRY_SECONDS = (1, 2, 4, 8, 16)
_SEARCH_WAIT_SECONDS, _BUILD_WAIT_SECONDS = 2, 120
_CAUSE_LENGTH = 300


class Invalid(Unavailable):
    """The server refused what the request holds. A smaller request may pass."""


def is_local(url: str) -> bool:
    """Whether a URL names this machine, as `localhost` or a loopback address."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class JsonClient:
    """`fix` ends every error. Redirects are not followed: text goes to `url` and nowhere else."""

    def __init__(self, url: str, fix: str, *, patient: bool, key: str = "") -> None:
        import httpx

        self._url, self._fix, self._key, self._patient = url.rstrip("/"), fix, key, patient
        seconds = _BUILD_SECONDS if patient else _SEARCH_SECONDS
        secure = urlsplit(url).scheme != "http"  # Certificates are slow to load.
        try:
            self._client = httpx.Client(
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx.Timeout(seconds, connect=_CONNECT_SECONDS),
                # A transport of our own ignores proxies, which would send text off this machine.
                transport=httpx.HTTPTransport(verify=secure) if is_local(url) else None,
                verify=secure,
            )
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            raise Unavailable(
                f"cannot connect to {self._url} ({type(error).__name__});"
                " check SSL_CERT_FILE and the proxy variables"
            ) from error

    def close(self) -> None:
        self._client.close()

    def ask(self, path: str, body: object = None) -> Any:
        """POST `body`, or else GET. A busy server is asked again, when it says to."""
        import httpx

        for usual in (*_RETRY_SECONDS, None) if self._patient else (0, None):
            try:
                answer = self._client.request(
                    "POST" if body else "GET", self._url + path, json=body
                )
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                raise self.fault(f"does not answer ({type(error).__name__})") from error
            if usual is None or answer.status_code not in _BUSY:
                break
            wait = _seconds(answer) or usual
            if not 0 < wait <= (_BUILD_WAIT_SECONDS if self._patient else _SEARCH_WAIT_SECONDS):
                break
            time.sleep(wait)
        if not answer.is_success:
            raise self._refusal(answer)
        try:
            return answer.json()
        except (ValueError, RecursionError) as error:
            raise self.fault("did not answer with JSON") from error

    def fault(self, cause: str) -> Unavailable:
        return Unavailable(f"{self._url} {cause}; {self._fix}")

    def _refusal(self, answer: "httpx.Response") -> Unavailable:
        """The error with the server's own words, which may repeat the key."""
        try:
            said = _message(answer.json())
        except (ValueError, RecursionError):
            said = "" if answer.text.lstrip().startswith("<") else answer.text
        said = credentials.masked(said.replace(self._key, "[redacted]") if self._key else said)
        said = "".join(filter(str.isprintable, " ".join(said.split())))[:_CAUSE_LENGTH]
        cause = f"answered {answer.status_code} {answer.reason_phrase}"
        cause += f": {said}" if said else ""
        fix = self._fix
        if answer.status_code in _BUSY and (wait := _seconds(answer)):
            fix = f"try again in {wait:.0f} seconds"
        kind = Invalid if answer.status_code in _INVALID else Unavailable
        return kind(f"{self._url} {cause}; {fix}")


def _message(body: object) -> str:
    """The text of an error in JSON. Servers nest it under different names."""
    if isinstance(body, dict):
        body = [body.get(name) for name in ("message", "error", "errors", "detail", "msg")]
    if isinstance(body, list):
        return next(filter(None, map(_message, body)), "")
    return body if isinstance(body, str) else ""


def _seconds(answer: "httpx.Response") -> float:
    """The wait that a Retry-After header asks for, as seconds or a date. 0 if it asks for none."""
    retry_after = answer.headers.get("Retry-After", "")
    try:
        if retry_after[:1].isalpha():
            return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
        return max(float(retry_after), 0)
    except (ValueError, OverflowError):
        return 0
