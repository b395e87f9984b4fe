"""JSON over HTTP, for the providers that are servers."""

import ipaddress
import time
from typing import Any
from urllib.parse import urlsplit

from recall.embeddings.model import Unavailable

_CONNECT_SECONDS, _SEARCH_SECONDS, _BUILD_SECONDS = 3, 10, 300
_BUSY = (429, 502, 503, 504)
_RETRY_SECONDS = (1, 4, 16)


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

        self._url, self._fix = url.rstrip("/"), fix
        self._waits = _RETRY_SECONDS if patient else ()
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
        """POST `body`, or else GET. An error's body is not shown: it may hold the key."""
        import httpx

        for wait in (*self._waits, None):
            try:
                answer = self._client.request(
                    "POST" if body else "GET", self._url + path, json=body
                )
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                raise self.fault(f"does not answer ({type(error).__name__})") from error
            if wait is None or answer.status_code not in _BUSY:
                break
            time.sleep(wait)
        if not answer.is_success:
            raise self.fault(f"answered {answer.status_code} {answer.reason_phrase}")
        try:
            return answer.json()
        except (ValueError, RecursionError) as error:
            raise self.fault("did not answer with JSON") from error

    def fault(self, cause: str) -> Unavailable:
        return Unavailable(f"{self._url} {cause}; {self._fix}")
