"""What the command line runs. Each command imports what it needs, so that `--help` waits for nothing."""

import argparse
import gc
import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sessiontui.arguments import build_parser
from sessiontui.errors import UserError
from sessiontui.text import printable

if TYPE_CHECKING:
    from sessiontui.agent.frontend import Frontend
    from sessiontui.journal.store import Store
    from sessiontui.session.report import Report
    from sessiontui.session.session import Launch, Session
    from sessiontui.workspace.project import Project


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():  # Windows would use a code page for a pipe
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = _COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
    except UserError as error:
        print(f"sessiontui: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


def _launch(arguments: argparse.Namespace) -> "Launch":
    from sessiontui.session.session import Launch

    return Launch(**{name: getattr(arguments, name) for name in Launch.__dataclass_fields__})


def _opening_command(arguments: argparse.Namespace) -> str:
    return f"/issue {arguments.issue}" if arguments.issue else ""


def _chat(arguments: argparse.Namespace) -> int:
    if arguments.demo and (arguments.text is not None or not _has_terminal()):
        raise UserError("The tour needs a terminal, and takes no -p.")
    if arguments.text is not None:
        return _one_turn(arguments)
    if not _has_terminal() or arguments.json or arguments.yes:
        raise UserError("Without a terminal, and with --yes or --json, give the message with -p TEXT.")
    gc.disable()  # until the session has loaded
    from sessiontui.ui.app import ChatApp

    def open_session(frontend: "Frontend") -> "Session":
        from sessiontui.session.session import Session

        return Session(Path.cwd(), frontend, _launch(arguments))

    if arguments.demo:
        return _tour()
    while True:
        app = ChatApp(open_session, "/resume" if arguments.resume == "" else _opening_command(arguments))
        if not (result := app.run()):
            if app.controller and (conversation := app.controller.session.conversation).window.turn:
                print(f"To go on: sessiontui --resume {conversation.info.id}")
            return app.return_code or 0
        if app.return_code:
            raise UserError(result)
        _tour()


def _tour() -> int:
    from sessiontui.demo.tour import TourApp, scratch_project

    with scratch_project() as project:
        (app := TourApp(project)).run()
    return app.return_code or 0


def _one_turn(arguments: argparse.Namespace) -> int:
    import asyncio

    from sessiontui.headless import run_headless
    from sessiontui.signals import until_terminated
    from sessiontui.stdin import piped_input, read_stdin

    text = read_stdin() if arguments.text == "-" else arguments.text
    if not text.strip():
        raise UserError("The message is empty.")
    if arguments.resume == "":
        raise UserError("With -p, --resume needs an id. `-p /resume` lists them.")
    piped = "" if arguments.text == "-" or text.startswith("/") else piped_input()
    return asyncio.run(
        until_terminated(
            run_headless(
                _launch(arguments),
                text,
                yes=arguments.yes,
                as_json=arguments.json,
                piped=piped,
                first=_opening_command(arguments),
            )
        )
    )


def _inspect(arguments: argparse.Namespace) -> int:
    from sessiontui.session.inspection import report_source

    on_screen = _has_terminal() and not arguments.json
    if arguments.follow and not on_screen:
        raise UserError("--follow needs a terminal.")
    read, path = report_source(Path.cwd(), arguments.source, follow=arguments.follow)
    if on_screen:
        from sessiontui.ui.xray_app import XrayApp

        XrayApp(read, path if arguments.follow else None).run()
    else:
        report: Report = read()
        _print(report.as_json() if arguments.json else str(report))
    return 0


def _summaries(arguments: argparse.Namespace) -> int:
    from sessiontui.handoff import library
    from sessiontui.workspace.project import Project

    project, query = Project.around(Path.cwd()), " ".join(arguments.query)
    projects = _store(project).projects() if arguments.all else [project]
    found = library.newest_first([summary for each in projects for summary in library.summaries(each, query)])
    _print([summary.as_json() for summary in found] if arguments.json else library.listing(project, found, query))
    return 0


def _rollover(arguments: argparse.Namespace) -> int:
    arguments.text, arguments.latest = "/rollover", True
    return _one_turn(arguments)


def _forget(arguments: argparse.Namespace) -> int:
    import time

    from sessiontui.session import forgetting
    from sessiontui.stdin import read_stdin
    from sessiontui.workspace.project import Project

    project = Project.around(Path.cwd())
    store, text = _store(project), read_stdin().strip() if arguments.words == "-" else arguments.words
    purge = forgetting.plan(store, arguments.session, text)
    if effect := forgetting.describe(purge):
        _print(f"This {effect}. It cannot be undone.")
        if not arguments.yes and not (sys.stdin.isatty() and input("Go ahead? [y/N] ").lower() in ("y", "yes")):
            raise UserError("Nothing was deleted. Add --yes to go ahead.")
        forgetting.forget(store, purge, time.time())
    _print("Forgotten." if effect else "The journal does not hold that.")
    if files := forgetting.files_holding(project, text) if text else forgetting.files_from(project, purge.deleted):
        _print("\n  ".join(["These files of yours hold it too, and were not changed:", *map(project.show, files)]))
    return 0


def _doctor(arguments: argparse.Namespace) -> int:
    import asyncio
    from dataclasses import asdict

    from sessiontui.session.doctor import as_text, examine
    from sessiontui.ui.checks import CHECKS

    if arguments.local is not None:
        raise UserError("doctor does not start a model. To try one: sessiontui --local GGUF -p Hello")
    checks = asyncio.run(examine(Path.cwd(), CHECKS, arguments.model))
    _print(list(map(asdict, checks)) if arguments.json else as_text(checks))
    return int(any(check.status == "failed" for check in checks))


def _completion(arguments: argparse.Namespace) -> int:
    import shtab

    print(shtab.complete(build_parser(shtab.FILE), arguments.shell))
    return 0


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _store(project: "Project") -> "Store":
    from sessiontui.config import data_dir
    from sessiontui.journal.store import Store

    return Store(data_dir(), project)


def _print(result: object) -> None:
    import json

    print(printable(result) if isinstance(result, str) else json.dumps(result, indent=1))


_COMMANDS = {
    None: _chat,
    "inspect": _inspect,
    "summaries": _summaries,
    "rollover": _rollover,
    "forget": _forget,
    "doctor": _doctor,
    "completion": _completion,
}
