"""The HTTP interface. Answers under /api/v1 only ever gain fields."""

import asyncio
import contextlib
import mimetypes
from collections.abc import AsyncIterator, Iterable, Iterator
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi import Path as PathPart
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from sqlmodel import select

from bot.dashboard import spreadsheet, wording
from bot.dashboard.analytics import Analytics, Period, analytics
from bot.dashboard.conversations import ConversationPage, ConversationRow, listing
from bot.dashboard.experiments import Trials, trials
from bot.dashboard.guard import Guard
from bot.dashboard.panel import Panel, panel
from bot.dashboard.playground import Playground, PlaygroundResult, PlaygroundScript, uses_model
from bot.dashboard.site import Site
from core.language.catalogue import Language, languages
from core.store.tables import Chat, Conversation
from core.values import LingerError

STATIC = Path(__file__).parent / "static"
PAGE, EXPORTED_TURNS, LARGEST_ID = 200, 5000, 2**63 - 1
_CSV: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"text/csv": {}}}},
}

api = APIRouter(prefix="/api/v1", dependencies=[Depends(HTTPBearer(auto_error=False))])


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(_site)]
Label = Annotated[str | None, Query(max_length=200, pattern="^[^\x00]*$")]
Id = Annotated[int, PathPart(ge=1, le=LARGEST_ID)]


class Character(BaseModel):
    id: str
    names: dict[Language, str]
    playable: bool = Field(description="False for a person's own card")


class About(BaseModel):
    version: str
    demo: bool = Field(description="Everything is simulated")
    text: bool = Field(description="DASHBOARD_TEXT is on")
    playground_model: str | None
    default_persona: str
    personas: list[Character]
    platforms: list[str]


@api.get("/about", summary="This install")
def about(site: Here) -> About:
    shared = [persona.id for persona in site.personas.all()]
    with site.reading() as session:
        used = session.exec(select(Conversation.persona).distinct().limit(PAGE))
        return About(
            version=version("linger-bot"),
            demo=site.demo,
            text=site.config.dashboard_text,
            playground_model=site.config.openai_model if uses_model(site.config) else None,
            default_persona=site.personas.default.id,
            personas=[
                Character(id=each, names=site.persona_names(each, session), playable=each in shared)
                for each in dict.fromkeys([*shared, *sorted(used)])
            ],
            platforms=sorted(session.exec(select(Chat.platform).distinct())),
        )


@api.get("/conversations", summary="Conversations, the latest first")
def conversations(
    site: Here,
    name: Label = None,
    persona: Label = None,
    platform: Label = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=PAGE)] = 50,
) -> ConversationPage:
    return listing(site, name or "", persona, platform, offset, limit)


@api.get("/conversations.csv", summary="All of them, as CSV", **_CSV)
def conversations_csv(
    site: Here, name: Label = None, persona: Label = None, platform: Label = None
) -> Response:
    def entries() -> Iterator[ConversationRow]:
        offset = 0
        while page := listing(site, name or "", persona, platform, offset, 5 * PAGE).conversations:
            yield from page
            offset += len(page)

    return _download(site, "conversations", spreadsheet.conversation_rows(entries()))


@api.get("/conversations/{conversation_id}", summary="One conversation, with its latest turns")
def conversation(
    site: Here,
    conversation_id: Id,
    before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
    limit: Annotated[int, Query(ge=1, le=PAGE)] = 60,
) -> Panel:
    if found := panel(site, conversation_id, before, limit):
        return found
    raise HTTPException(404, "There is no such conversation. It may have been erased.")


@api.get("/conversations/{conversation_id}/turns.csv", summary="Its last 5,000 turns", **_CSV)
def turns_csv(site: Here, conversation_id: Id) -> Response:
    turns = conversation(site, conversation_id, None, EXPORTED_TURNS).turns
    return _download(site, f"conversation-{conversation_id}", spreadsheet.turn_rows(turns))


@api.get("/analytics", summary="Figures for a period that ends now")
def figures(
    site: Here, period: Period = "30d", persona: Label = None, platform: Label = None
) -> Analytics:
    return analytics(site, period, persona or None, platform or None)


@api.get("/analytics.csv", summary="The same, as CSV", **_CSV)
def figures_csv(
    site: Here, period: Period = "30d", persona: Label = None, platform: Label = None
) -> Response:
    if (found := figures(site, period, persona, platform)).pending:
        site.digests.catch_up()  # A file isn't refreshed as a page is.
        found = figures(site, period, persona, platform)
    return _download(site, f"analytics-{period}", spreadsheet.analytics_rows(found))


@api.get("/experiments", summary="Experiments, their results and the tunings")
def experiments(site: Here) -> Trials:
    return trials(site)


@api.post("/playground", summary="Play lines against a persona; nothing lasting is stored")
async def play(request: Request, script: PlaygroundScript) -> PlaygroundResult:
    playground: Playground = request.app.state.playground
    return await playground.play(script)


def _download(site: Site, name: str, rows: Iterable[spreadsheet.Row]) -> Response:
    name = f"linger-{'simulated-' * site.demo}{name}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(spreadsheet.as_csv(rows), media_type="text/csv", headers=headers)


async def _unavailable(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 503)


async def _invalid(_: Request, error: Any) -> Response:
    """As FastAPI's own answer, less the input, which may be large or impossible to encode."""
    problems = [
        {
            "loc": [ascii(part).strip("'")[:50] for part in each["loc"]],
            "msg": each["msg"],
            "type": each["type"],
        }
        for each in error.errors()[:5]
    ]
    return JSONResponse({"detail": problems}, 422)


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    playground = app.state.playground = Playground(app.state.site)
    tasks = [
        asyncio.create_task(playground.tidy()),
        asyncio.create_task(asyncio.to_thread(analytics, app.state.site, "30d", None, None)),
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await playground.close()


def build(site: Site, host: str, token: str) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows may be set to call it plain text.
    mimetypes.add_type("font/woff2", ".woff2")
    page = (STATIC / "index.html").read_text(encoding="utf-8")
    page = page.replace("{no_script}", escape(" ".join(map(wording.NO_SCRIPT, languages()))))
    words = wording.module()
    app = FastAPI(title="Linger", version="1", docs_url=None, redoc_url=None, lifespan=_lifespan)
    app.state.site = site
    app.middleware("http")(Guard(host, token, page))
    app.add_exception_handler(LingerError, _unavailable)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.include_router(api)
    app.get("/static/wording.js", include_in_schema=False)(
        lambda: Response(words, media_type="text/javascript")
    )
    app.mount("/static", StaticFiles(directory=STATIC))
    app.get("/", include_in_schema=False)(lambda: HTMLResponse(page))
    return app
