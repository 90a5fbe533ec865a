"""The rating page, on loopback. A rater's link shows their next unrated case, and nothing else."""

import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from icubench.errors import InputError
from icubench.llm.journal import Journal, now
from icubench.study.rendering import POLICY, page, record_of
from icubench.study.storage import FORMAT_VERSION, ITEMS, MAX_COMMENT_CHARS, Rating, load_ratings, load_study

MAX_FORM_BYTES = 50_000


class StudyServer(ThreadingHTTPServer):
    def __init__(self, folder: Path, port: int) -> None:
        self.study = load_study(folder)
        self.ratings = load_ratings(folder, self.study)
        self._journal = Journal(folder / "ratings", FORMAT_VERSION)
        self._lock = threading.Lock()
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"Port {port} cannot be used: {error}. Choose another with --port.") from None

    def link(self, rater: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.study.raters[rater].token}"

    def next_position(self, rater: str) -> int | None:
        return next((at for at in range(len(self.study.raters[rater].order)) if (rater, at) not in self.ratings), None)

    def save(self, rater: str, form: dict[str, str]) -> None:
        """Raises ValueError or KeyError for an incomplete form. One that is sent again changes nothing."""
        position = int(form["position"])
        with self._lock:
            if position != self.next_position(rater):
                return
            case, condition = self.study.raters[rater].order[position]
            answers: dict[str, Any] = {item: int(form[item]) for item in ITEMS}
            if condition == "B":
                answers |= {
                    "unfaithful": {"yes": True, "no": False}[form["unfaithful"]],
                    "comment": form.get("comment", ""),
                }
            rating = Rating(
                study=self.study.id,
                rater=rater,
                position=position,
                case=case,
                condition=condition,
                time=now(),
                **answers,
            )
            self._journal.append(rating.model_dump())
            self._journal.sync()
            self.ratings[rater, position] = rating

    def server_close(self) -> None:
        super().server_close()
        self._journal.close()


class _Handler(BaseHTTPRequestHandler):
    server: StudyServer
    timeout = 30

    def log_message(self, format: str, *arguments: Any) -> None:
        """Nothing is logged, since every path is a secret."""

    def _send(self, status: HTTPStatus, html: str, **headers: str) -> None:
        body = html.encode(errors="replace")
        self.send_response(status)
        for name, value in {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _say(self, status: HTTPStatus, heading: str, text: str) -> None:
        self._send(status, page("message", heading=heading, text=text))

    def _rater(self) -> str | None:
        given = self.path.partition("?")[0].strip("/").encode()
        for name, rater in self.server.study.raters.items():
            if secrets.compare_digest(given, rater.token.encode()):
                return name
        self._say(HTTPStatus.NOT_FOUND, "This link is not known", "Use the whole link that you were given.")
        return None

    def do_GET(self) -> None:
        if not (rater := self._rater()):
            return
        study, position = self.server.study, self.server.next_position(rater)
        if position is None:
            self._say(HTTPStatus.OK, "Thank you", "All your ratings are saved. You can close this page.")
            return
        order = study.raters[rater].order
        case, condition = study.cases[order[position][0]], order[position][1]
        shown = {"record": record_of(case.record), "score": case.score, "outcome": study.outcome}
        form = {"position": position, "total": len(order), "items": ITEMS, "max_comment": MAX_COMMENT_CHARS}
        self._send(
            HTTPStatus.OK, page("rate", **shown, **form, explanation=case.explanation if condition == "B" else None)
        )

    def do_POST(self) -> None:
        if not (rater := self._rater()):
            return
        try:
            length = int(self.headers.get("Content-Length", ""))
            if not 0 <= length <= MAX_FORM_BYTES:
                raise ValueError("too long")
            self.server.save(rater, dict(parse_qsl(self.rfile.read(length).decode(), max_num_fields=20)))
        except (ValueError, KeyError):
            advice = f"Go back, answer every question, and keep the comment to {MAX_COMMENT_CHARS:,} characters."
            self._say(HTTPStatus.BAD_REQUEST, "This rating was not saved", advice)
        except InputError as error:
            self._say(HTTPStatus.INSUFFICIENT_STORAGE, "This rating was not saved", f"Tell the organiser: {error}")
        else:
            self._send(HTTPStatus.SEE_OTHER, "", Location=f"/{self.server.study.raters[rater].token}")
