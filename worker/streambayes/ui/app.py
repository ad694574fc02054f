"""The JSON endpoints, and the page's files. Starlette gives each plain function a thread."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from streambayes.core.decoding import LARGEST_EVENT
from streambayes.errors import BadEvent
from streambayes.ui.example import example_event
from streambayes.ui.follower import Follower
from streambayes.ui.mirror import Mirror
from streambayes.ui.overview import overview_of

_Query = TypeVar("_Query", bound=Struct)
_Limit = Annotated[int, Meta(ge=1, le=200)]


class OverviewQuery(Struct):
    seconds: Annotated[int, Meta(ge=1, le=10**9)] = 1800


class ValuesQuery(Struct):
    label: str = msgspec.field(name="class")
    field: str | None = None
    limit: _Limit = 30


class SearchQuery(Struct):
    q: str = ""
    label: str | None = msgspec.field(name="class", default=None)
    field: str | None = None
    limit: _Limit = 30


def build_app(follower: Follower, allowed_hosts: Sequence[str]) -> Starlette:
    def mirror() -> Mirror:
        state = follower.state
        if not state.mirror:
            raise HTTPException(503, state.message)
        return state.mirror

    def overview(request: Request) -> Response:
        return _json(overview_of(follower.reader.model, follower.state, _query(request, OverviewQuery).seconds))

    def values(request: Request) -> Response:
        query = _query(request, ValuesQuery)
        with mirror().summary() as summary:
            return _json(summary.telling(query.label, query.limit, query.field))

    def search(request: Request) -> Response:
        query = _query(request, SearchQuery)
        with mirror().summary() as summary:
            exact = [each for each in summary.value(query.q, query.field) if query.label in (None, *each.counts)]
            found = exact + summary.search(query.q, query.limit, query.field, query.label)
        return _json([*{each.name: each for each in found}.values()][: query.limit])

    def example(_: Request) -> Response:
        current = mirror()
        with current.summary() as summary:
            return _json(example_event(summary, current.settings.fields.root))

    async def classify(request: Request) -> Response:
        event = await request.body()
        return _json(await run_in_threadpool(mirror().explain, event))

    endpoints = [Route(f"/{each.__name__}", each) for each in (overview, values, search, example)]
    return Starlette(
        routes=[
            Mount("/api", routes=[*endpoints, Route("/classify", classify, methods=["POST"])]),
            Mount("/", StaticFiles(packages=[("streambayes.ui", "static")], html=True)),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=allowed_hosts, www_redirect=False)],
        exception_handlers=dict.fromkeys([HTTPException, BadEvent, ClientDisconnect], _refusal),
        max_body_size=LARGEST_EVENT,
    )


def _query(request: Request, kind: type[_Query]) -> _Query:
    try:
        return msgspec.convert(dict(request.query_params), kind, strict=False)
    except msgspec.ValidationError as error:
        raise HTTPException(400, f"bad parameter: {str(error).replace('$.', '')}") from None


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    return _json({"error": str(error)}, 400)


def _json(content: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")
