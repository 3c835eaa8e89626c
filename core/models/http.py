"""The HTTP side of a chat call: an httpx transport on aiohttp, for the OpenAI SDK's client.

httpx's own pool costs time in the square of its connections. The SDK's aiohttp client can't take
an address with a password in it, and its hooks see an answer's size only while it is compressed.
"""

import contextlib
import json
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import aiohttp
import httpx2

from core.connector import Connector
from core.models import servers
from core.models.calls import ModelDown, ModelFiltered, ModelRefused, encode
from core.network import api_url

LONGEST_ANSWER, LONGEST_COMPLAINT, LONGEST_WAIT_SECONDS = 4 << 20, 4000, 60.0
AT_ONCE_SECONDS = 2.0  # after longer, the server may have worked on the request
_PATH = "chat/completions"
_PASSING = (408, 409, 425, 429)
_WRONG_PATH = "no such model or path; check OPENAI_MODEL, and that OPENAI_BASE_URL ends in /v1"
_ADVICE = {
    **dict.fromkeys((301, 302, 303, 307, 308), "it has moved; put its new address in the settings"),
    401: "the key was refused; check OPENAI_API_KEY",
    402: "the account is out of credit",
    403: "the key may not use this model",
    404: _WRONG_PATH,
    405: _WRONG_PATH,
    407: "the proxy wants a password; check HTTP_PROXY",
}
_UNSTATED = 0  # the status of an error that came under 200, and names none
_MEANT = (
    (servers.FILTERED, 400),
    (servers.TOO_LONG, 400),
    (servers.BAD_KEY, 401),
    (servers.NO_CREDIT, 402),
    (servers.NOT_THERE, 404),
)


class Observer(NamedTuple):
    see: Callable[[Any], None]  # is given a completion's JSON, or each event of a stream
    has_enough: Callable[[], bool]  # ends a stream
    streamed: bool


OBSERVER: ContextVar[Observer] = ContextVar("observer")  # that of the call being made


class HttpClient(httpx2.AsyncBaseTransport):
    """It sends its own headers: the SDK's would tell any endpoint of the environment's settings."""

    def __init__(self, base_url: str, key: str) -> None:
        self.base_url = base_url
        self._url = api_url(base_url, _PATH)
        parts = urlsplit(self._url)
        # An address with no path is right for some servers, and lacks its /v1 for the others.
        self._otherwise = api_url(base_url, f"v1/{_PATH}") if parts.path == f"/{_PATH}" else None
        headers = {"Content-Type": "application/json"}
        if key.strip():
            headers["Authorization"] = f"Bearer {key.strip()}"
        self._session = aiohttp.ClientSession(
            connector=Connector(tls=parts.scheme == "https", keepalive_timeout=30),
            headers=headers,
            timeout=aiohttp.ClientTimeout(total=None),  # Each call has its own limit.
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        observer = OBSERVER.get()
        with _connection_errors():
            body = await self._post(request.content, streamed=observer.streamed)
        if not isinstance(body, bytes):
            return httpx2.Response(200, stream=_Events(body, observer))
        observer.see(completion := json.loads(body))
        if observer.streamed:  # It sent the whole answer at once, so it is a stream of one event.
            choices = [{**each, "delta": each.get("message")} for each in completion["choices"]]
            return httpx2.Response(200, content=b"data:%b\n\n" % encode({"choices": choices}))
        return httpx2.Response(200, content=body, headers={"Content-Type": "application/json"})

    async def beside(self, path: str, body: Mapping[str, Any] | None = None) -> Any:
        """What the server's own API, next to its /v1, has at this path. None if nothing."""
        return await self._json(urljoin(self._url, f"../../{path}"), body)

    async def listing(self) -> Any:
        """Its models. Anthropic lists them only to a request with its own headers."""
        key = self._session.headers.get("Authorization", "").removeprefix("Bearer ")
        headers = {"x-api-key": key, "anthropic-version": "2023-06-01"} if key else None
        for url in filter(None, (self._url, self._otherwise)):
            found = await self._json(api_url(url, "models"), None, headers)
            if found and "data" in found:
                return found
        return None

    async def _json(
        self, url: str, body: Mapping[str, Any] | None, headers: Mapping[str, str] | None = None
    ) -> Any:
        method, data = ("POST", encode(body)) if body else ("GET", None)
        with contextlib.suppress(aiohttp.ClientError, ModelDown, ValueError):
            async with self._session.request(
                method, url, data=data, headers=headers, allow_redirects=False
            ) as got:
                return json.loads(await _read(got)) if got.status == 200 else None
        return None

    async def aclose(self) -> None:
        await self._session.close()

    async def _post(self, data: bytes, *, streamed: bool) -> bytes | aiohttp.ClientResponse:
        """No redirect is followed: people are told which hosts their words go to."""
        for url in filter(None, (self._url, self._otherwise)):
            response = await self._send(url, data)
            status, body = response.status, None
            if status != 200 or not streamed or response.content_type == "application/json":
                async with response:
                    body = await _read(response)
                status = _status_meant(status, body)
            if status == 200:
                self._url, self._otherwise = url, None
                return response if body is None else body
            if status not in (404, 405):
                break
        raise _failure(status, body or b"", response.headers)

    async def _send(self, url: str, data: bytes) -> aiohttp.ClientResponse:
        """A kept connection may have just been closed, as llama.cpp's is after each stream."""
        began = time.monotonic()
        try:
            return await self._session.post(url, data=data, allow_redirects=False)
        except aiohttp.ClientConnectionError as error:
            never_open = isinstance(error, aiohttp.ClientConnectorError)
            if never_open or time.monotonic() - began > AT_ONCE_SECONDS:
                raise
        return await self._session.post(url, data=data, allow_redirects=False)


class _Events(httpx2.AsyncByteStream):
    """A stream's events, one at a time and without the empty ones, on which the SDK fails."""

    def __init__(self, response: aiohttp.ClientResponse, observer: Observer) -> None:
        self._response, self._observer = response, observer

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _connection_errors():
            async for line in self._response.content:
                name, _, data = line.strip().partition(b":")
                if name == b"data" and data.strip() not in (b"", b"[DONE]"):
                    if (status := _status_meant(200, data)) != 200:
                        raise _failure(status, data, {})
                    self._observer.see(json.loads(data))
                    yield b"data:" + data + b"\n\n"
                    if self._observer.has_enough():
                        return

    async def aclose(self) -> None:
        self._response.release()  # If it is unfinished this hangs up, which stops the model.


@contextlib.contextmanager
def _connection_errors() -> Iterator[None]:
    try:
        yield
    except aiohttp.ClientConnectorCertificateError:
        raise ModelDown("its certificate isn't trusted; see SSL_CERT_FILE") from None
    except aiohttp.ClientProxyConnectionError:
        raise ModelDown("no connection through the proxy; check HTTPS_PROXY or ALL_PROXY") from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
        raise ModelDown("no connection") from None


async def _read(response: aiohttp.ClientResponse) -> bytes:
    data = b""
    async for chunk in response.content.iter_any():
        if len(data := data + chunk) > LONGEST_ANSWER:
            raise ModelDown("the answer was far too long", passing=False)
    return data


def _status_meant(status: int, body: bytes) -> int:
    """Some servers send an error under status 200, or send every error under 400."""
    if status == 200:
        whole = json.loads(body) if b'"error"' in body else None
        if not (isinstance(whole, dict) and (error := whole.get("error"))):
            return status
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and 400 <= code < 600 else _UNSTATED
    if status not in (400, _UNSTATED):
        return status
    complaint = _complaint(body)
    return next((meant for says, meant in _MEANT if says.search(complaint)), status)


def _complaint(body: bytes) -> str:
    return body[:LONGEST_COMPLAINT].decode(errors="replace").lower()


def _failure(status: int, body: bytes, headers: Mapping[str, str]) -> ModelDown:
    """Only the status goes in the reason: an error's body can hold the key or someone's words."""
    reason, complaint = f"status {status}", _complaint(body)
    if status == _UNSTATED:
        return ModelDown("it sent an error in place of an answer")
    if status == 429 and servers.NO_CREDIT.search(complaint):
        return ModelDown(f"{reason}: the account is out of credit, or at its limit", passing=False)
    if status in (400, 403) and servers.FILTERED.search(complaint):
        return ModelFiltered(f"{reason}: its content filter stopped the request", complaint)
    if servers.UNABLE.search(complaint):
        return ModelRefused(reason, complaint)
    if status in _ADVICE:
        return ModelDown(f"{reason}: {_ADVICE[status]}", passing=False)
    if status < 500 and status not in _PASSING:
        return ModelRefused(reason, complaint)
    return ModelDown(reason, after=_wait(headers))


def _wait(headers: Mapping[str, str]) -> float | None:
    """The seconds asked for. A date is set against the server's clock, as ours may differ."""
    asked, exact = headers.get("Retry-After", ""), headers.get("Retry-After-Ms")
    try:
        if exact:
            seconds = float(exact) / 1000
        elif ":" in asked:
            now = parsedate_to_datetime(headers.get("Date", ""))
            seconds = (parsedate_to_datetime(asked) - now).total_seconds()
        else:
            seconds = float(asked)
    except (ValueError, TypeError, OverflowError):
        return None
    return min(seconds, LONGEST_WAIT_SECONDS) if seconds > 0 else None
