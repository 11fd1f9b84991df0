"""The routes behind the page. They change with it, and are not an API."""

import json
import re
import socket
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from threading import Lock

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from coref_qa.annotate.answers import Conflict
from coref_qa.annotate.export import Clusters, download
from coref_qa.annotate.log import Action
from coref_qa.annotate.project import Project, Stale
from coref_qa.annotate.view import Screen, View
from coref_qa.core.errors import CorefError

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_ASSETS = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Submission:
    """An action, what the tab was showing when it was taken, and what the tab wants to see next."""

    identity: str
    revision: int
    tab: str
    action: Action
    view: View
    milliseconds: int = 0
    seen: str | None = None


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise CorefError(f"cannot listen on port {port}: {cause}; choose another with --port") from None
    # Connections inherit this. Without it a reply's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(project: Project, listener: socket.socket) -> None:
    config = uvicorn.Config(
        make_app(project), log_level="warning", proxy_headers=False, ws="none", lifespan="off"
    )
    uvicorn.Server(config).run([listener])


def make_app(project: Project) -> FastAPI:
    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None)
    assets = {file.name: file for file in (files(__package__) / "assets").iterdir()}
    lock = Lock()

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        refusal = _refusal(request.method, request.url.path, request.headers)
        response = _json({"error": refusal}, 403) if refusal else await proceed(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(CorefError)
    def refuse(request: Request, error: CorefError) -> Response:
        return _json({"error": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    def misread(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _json({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 400)

    @app.get("/")
    @app.get("/assets/{name}")
    def asset(name: str = "index.html") -> Response:
        kind = _ASSETS.get(name.rpartition(".")[2])
        if name not in assets or kind is None:
            return _json({"error": "no such file"}, 404)
        return Response(assets[name].read_bytes(), media_type=kind)

    @app.post("/state")
    def state(view: View) -> Response:
        with lock:
            project.catch_up()
            return _json({"state": Screen(project, view).state()})

    @app.post("/log")
    def log(submission: Submission) -> Response:
        with lock:
            return _submit(project, submission)

    @app.get("/export")
    def export(to: str, clusters: Clusters = "confirmed") -> Response:
        with lock:
            project.catch_up()
            name, content, report = download(project, to, clusters)
        about = json.dumps({"name": name, "notes": [report.summary, *report.losses]})
        return Response(content, media_type="application/octet-stream", headers={"X-Export": about})

    return app


def _submit(project: Project, sent: Submission) -> Response:
    if sent.identity != project.store.identity:
        # A tab left open meets the next project that is served on its port.
        return _json({"error": "Not stored: this tab shows another project. Reload it."}, 409)
    screen = Screen(project, sent.view)  # a view that makes no sense is refused before anything is stored
    try:
        project.submit(
            sent.revision, sent.action, milliseconds=sent.milliseconds, tab=sent.tab, seen=sent.seen
        )
    except Conflict as conflict:
        return _json({"conflict": screen.conflict(conflict)}, 409)
    except Stale as error:
        return _json(
            {"error": f"Not stored: {error}. This is how it stands now.", "state": screen.state()}, 409
        )
    except CorefError as error:
        return _json({"error": f"Not stored: {error}."}, 400)
    if sent.action.verb in ("undo", "redo"):
        screen.follow()
    return _json({"state": screen.state()})


def _refusal(method: str, path: str, headers: Mapping[str, str]) -> str | None:
    """Any site that the annotator visits can send requests here, or point its own name at this address."""
    host = headers.get("host", "").lower()
    if not _LOOPBACK.fullmatch(host):
        return "this server answers only to 127.0.0.1 and localhost"
    followed_link = path == "/" and headers.get("sec-fetch-mode") == "navigate"
    ours = followed_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if not ours or headers.get("origin", f"http://{host}") != f"http://{host}":
        return "requests from other origins are refused"
    if method == "POST" and headers.get("content-type", "").partition(";")[0] != "application/json":
        return "only JSON is accepted"
    return None


def _json(content: object, status: int = 200) -> Response:
    # Escaped to ASCII, because a text may hold half a surrogate pair, which UTF-8 cannot.
    return Response(json.dumps(content), status, media_type="application/json")
