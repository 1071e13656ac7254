"""The command line. Each command imports what it needs, so that `--help` waits for nothing."""

import argparse
import os
import select
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sessiontui.errors import UserError
from sessiontui.text import printable

if TYPE_CHECKING:
    from sessiontui.agent.frontend import Frontend
    from sessiontui.session.report import Report
    from sessiontui.session.session import Launch, Session

_STDIN_WAIT = 3
_MAX_STDIN_BYTES = 32_000_000


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        status: int = arguments.run(arguments)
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sessiontui", description="Chat and code with Claude, with the context window in plain view."
    )
    parser.set_defaults(run=_chat)
    add = parser.add_argument
    which = parser.add_mutually_exclusive_group().add_argument
    which("-c", "--continue", dest="latest", action="store_true", help="continue this project's latest session")
    which("--resume", nargs="?", const="", metavar="ID", help="continue a session, or pick one")
    add("--model", metavar="M", help="the model (default: claude-sonnet-5-6)")
    add("--effort", choices=("low", "medium", "high", "xhigh", "max"), help="how hard it thinks")
    add("--chat", action="store_true", help="start without the coding prompt and tools")
    add(
        "--allow",
        action="append",
        default=[],
        metavar="TOOL",
        help='allow a tool, or a rule like "bash(make)"',
    )
    add(
        "-p",
        dest="text",
        metavar="TEXT",
        help="run one message or slash command without the UI; - reads stdin",
    )
    add("--yes", action="store_true", help="with -p: accept a compaction or handoff as drafted")
    add("--json", action="store_true", help="with -p: print the result as JSON")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    inspect = commands.add_parser("inspect", help="show what fills a session, transcript or request")
    inspect.set_defaults(run=_inspect)
    inspect.add_argument("source", nargs="?", metavar="SESSION | FILE", help="default: the latest session")
    inspect.add_argument("--follow", action="store_true", help="follow a running Claude Code session")
    inspect.add_argument("--json", action="store_true", help="print JSON")

    summaries = commands.add_parser("summaries", help="list saved summaries")
    summaries.set_defaults(run=_summaries)
    summaries.add_argument("query", nargs="*", metavar="QUERY", help="words that they must hold")
    summaries.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _launch(arguments: argparse.Namespace) -> "Launch":
    from sessiontui.session.session import Launch

    return Launch(
        arguments.resume, arguments.latest, arguments.model, arguments.effort, arguments.chat, arguments.allow
    )


def _chat(arguments: argparse.Namespace) -> int:
    if arguments.text is not None:
        return _one_turn(arguments)
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or arguments.json or arguments.yes:
        raise UserError("Without a terminal, and with --yes or --json, give the message with -p TEXT.")
    from sessiontui.ui.app import ChatApp

    def open_session(frontend: "Frontend") -> "Session":
        from sessiontui.session.session import Session

        return Session(Path.cwd(), frontend, _launch(arguments))

    app = ChatApp(open_session, "/resume" if arguments.resume == "" else "")
    if failure := app.run():
        raise UserError(failure)
    return app.return_code or 0


def _one_turn(arguments: argparse.Namespace) -> int:
    import asyncio

    from sessiontui.headless import run_headless

    text = _read_stdin() if arguments.text == "-" else arguments.text
    if not text.strip():
        raise UserError("The message is empty.")
    if arguments.resume == "":
        raise UserError("With -p, --resume needs an id. `-p /resume` lists them.")
    piped = "" if arguments.text == "-" or text.startswith("/") else _piped_input()
    return asyncio.run(run_headless(_launch(arguments), text, yes=arguments.yes, as_json=arguments.json, piped=piped))


def _piped_input() -> str:
    """As in `make 2>&1 | sessiontui -p "why?"`. A parent may leave a pipe open unused, so the wait is short."""
    try:
        if sys.stdin is None or sys.stdin.isatty():
            return ""
        if select.select([sys.stdin], [], [], _STDIN_WAIT)[0]:
            return _read_stdin()
    except (OSError, ValueError):  # not a file at all
        return ""
    print(f"sessiontui: nothing came on stdin within {_STDIN_WAIT} s, so it is left out.", file=sys.stderr)
    return ""


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(_MAX_STDIN_BYTES + 1)
    if len(data) > _MAX_STDIN_BYTES:
        raise UserError("Standard input is over the 32 MB limit.")
    return data.decode("utf-8-sig", "replace")


def _inspect(arguments: argparse.Namespace) -> int:
    from sessiontui.session.inspection import report_source

    on_screen = sys.stdin.isatty() and sys.stdout.isatty() and not arguments.json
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
    from sessiontui.handoff.library import listing, summaries
    from sessiontui.workspace.project import Project

    project, query = Project.around(Path.cwd()), " ".join(arguments.query)
    _print([summary.as_json() for summary in summaries(project, query)] if arguments.json else listing(project, query))
    return 0


def _print(result: object) -> None:
    import json

    print(printable(result) if isinstance(result, str) else json.dumps(result, indent=1))
