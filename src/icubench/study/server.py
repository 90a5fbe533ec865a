"""The rating page, on loopback. A rater's link leads to their next unrated case, and to no other.

Each position has its own address: at a shared one, the Back button fills one case's form with another's answers.
"""

import os
import secrets
import threading
from contextlib import ExitStack
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from icubench.core.errors import InputError
from icubench.llm.journal import Journal, now
from icubench.study.rendering import POLICY, page, record_of
from icubench.study.storage import (
    ITEMS,
    MAX_COMMENT_CHARS,
    RATING_FORMAT_VERSION,
    Rating,
    load_ratings,
    load_study,
    lock_study,
)

MAX_FORM_BYTES = 50_000
NOT_SAVED = "This rating was not saved"


class OutOfTurnError(Exception):
    """A rating for another position than the one that is due. The text is for the rater."""


class StudyServer(ThreadingHTTPServer):
    def __init__(self, folder: Path, port: int) -> None:
        self.study = load_study(folder)
        self._journal = Journal(folder / "ratings", RATING_FORMAT_VERSION)
        self._lock = threading.Lock()
        with ExitStack() as self._held:
            self._held.callback(os.close, lock_study(folder))
            self.ratings = load_ratings(folder, self.study)
            try:
                super().__init__(("127.0.0.1", port), _Handler)
            except (OSError, OverflowError) as error:
                raise InputError(f"Port {port} cannot be used: {error}. Choose another with --port.") from None
            self._held = self._held.pop_all()

    def link(self, rater: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.study.raters[rater].token}"

    def next_position(self, rater: str) -> int | None:
        return next((at for at in range(len(self.study.raters[rater].order)) if (rater, at) not in self.ratings), None)

    def save(self, rater: str, form: dict[str, str]) -> None:
        """Raises ValueError or KeyError for an incomplete form. The same answers, sent again, change nothing."""
        position = int(form["position"])
        with self._lock:
            saved = self.ratings.get((rater, position))
            if not saved and position != self.next_position(rater):
                raise OutOfTurnError("It is not for the case that is due.")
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
            if saved and saved.says_the_same(rating):
                return
            if saved:
                raise OutOfTurnError(
                    f"Case {position + 1} was already saved, from another tab or before you went back. "
                    "Those answers stand."
                )
            self._journal.append(rating.model_dump())
            self._journal.sync()
            self.ratings[rater, position] = rating

    def server_close(self) -> None:
        super().server_close()
        self._journal.close()
        self._held.close()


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

    def _say(self, status: HTTPStatus, heading: str, text: str, onward: str | None = None) -> None:
        self._send(status, page("message", heading=heading, text=text, onward=onward))

    def _home(self, rater: str) -> str:
        return f"/{self.server.study.raters[rater].token}"

    def _place(self) -> tuple[str, int | None] | None:
        """The rater, and the position if the address has one."""
        token, _, number = self.path.partition("?")[0].strip("/").partition("/")
        for name, rater in self.server.study.raters.items():
            positions = {"": None, **{str(at + 1): at for at in range(len(rater.order))}}
            if secrets.compare_digest(token.encode(), rater.token.encode()) and number in positions:
                return name, positions[number]
        self._say(HTTPStatus.NOT_FOUND, "This link is not known", "Use the whole link that you were given.")
        return None

    def do_GET(self) -> None:
        if not (place := self._place()):
            return
        rater, position = place
        due = self.server.next_position(rater)
        home = self._home(rater)
        if position is not None and (rater, position) in self.server.ratings:
            self._say(HTTPStatus.OK, f"Case {position + 1} is saved", "A saved rating cannot be changed.", home)
        elif due is None:
            self._say(HTTPStatus.OK, "Thank you", "All your ratings are saved. You can close this page.")
        elif position != due:
            self._send(HTTPStatus.SEE_OTHER, "", Location=f"{home}/{due + 1}")
        else:
            self._send(HTTPStatus.OK, self._form(rater, due))

    def _form(self, rater: str, position: int, given: dict[str, str] | None = None, fault: str = "") -> str:
        study = self.server.study
        order = study.raters[rater].order
        case = study.cases[order[position][0]]
        condition = order[position][1]
        record = record_of(case.record, study.corrected, case.shown if condition == "B" else None)
        shown = {"record": record, "score": case.score, "outcome": study.outcome}
        form = {"position": position, "total": len(order), "items": ITEMS, "max_comment": MAX_COMMENT_CHARS}
        form |= {"given": given or {}, "fault": fault}
        return page("rate", **shown, **form, explanation=case.explanation if condition == "B" else None)

    def _ask_again(self, status: HTTPStatus, rater: str, given: dict[str, str], fault: str) -> None:
        """With the answers filled in, since these pages are not kept for the Back button."""
        due = self.server.next_position(rater)
        if due is not None and given.get("position") == str(due):
            self._send(status, self._form(rater, due, given, fault))
        else:
            self._say(status, NOT_SAVED, fault, self._home(rater))

    def do_POST(self) -> None:
        if not (place := self._place()):
            return
        (rater, position) = place
        form: dict[str, str] = {}
        try:
            length = int(self.headers.get("Content-Length", ""))
            if not 0 <= length <= MAX_FORM_BYTES:
                raise ValueError("too long")
            form = dict(parse_qsl(self.rfile.read(length).decode(), max_num_fields=20))
            if position not in (None, int(form["position"])):
                raise OutOfTurnError("It belongs to another case than this page's.")
            self.server.save(rater, form)
        except OutOfTurnError as error:
            self._say(HTTPStatus.CONFLICT, NOT_SAVED, str(error), self._home(rater))
        except (ValueError, KeyError):
            advice = f"Answer every question, and keep the comment to {MAX_COMMENT_CHARS:,} characters."
            self._ask_again(HTTPStatus.BAD_REQUEST, rater, form, advice)
        except InputError as error:
            self._ask_again(HTTPStatus.INSUFFICIENT_STORAGE, rater, form, f"Tell the organiser: {error}")
        else:
            self._send(HTTPStatus.SEE_OTHER, "", Location=self._home(rater))
