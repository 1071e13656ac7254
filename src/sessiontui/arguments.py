"""The command line's options and subcommands."""

import argparse


def build_parser(file_completion: object = None) -> argparse.ArgumentParser:
    """`file_completion` is given only when a completion script is made."""
    parser = argparse.ArgumentParser(
        prog="sessiontui", description="Chat and code with Claude, with the context window in plain view."
    )
    add = parser.add_argument
    which = parser.add_mutually_exclusive_group().add_argument
    which("-c", "--continue", dest="latest", action="store_true", help="continue this project's latest session")
    which("--resume", nargs="?", const="", metavar="ID", help="continue a session, or pick one")
    which("--issue", metavar="N|URL", help="start from a GitHub issue and its newest handoff")
    add("--model", metavar="M", help="the model (default: claude-sonnet-5-6)")
    add("--effort", choices=("low", "medium", "high", "xhigh", "max"), help="how hard it thinks")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--chat", action="store_true", help="start without the coding prompt and tools")
    mode("--coordinator", action="store_true", help="a daily session that only dispatches to specialists")
    mode("--demo", action="store_true", help="take a one-minute tour, with no key")
    gguf = add("--local", nargs="?", const="", metavar="GGUF", help="run a model on this computer")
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
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")

    inspect = commands.add_parser("inspect", help="show what fills a session, transcript or request")
    source = inspect.add_argument("source", nargs="?", metavar="SESSION | FILE", help="default: the latest session")
    inspect.add_argument("--follow", action="store_true", help="follow a running Claude Code session")
    inspect.add_argument("--json", action="store_true", help="print JSON")

    summaries = commands.add_parser("summaries", help="list saved summaries")
    summaries.add_argument("query", nargs="*", metavar="QUERY", help="words that they must hold")
    summaries.add_argument("--all", action="store_true", help="of every project")
    summaries.add_argument("--json", action="store_true", help="print JSON")

    commands.add_parser("rollover", help="hand the latest session off, as from cron")

    forget = commands.add_parser("forget", help="delete a session or a text, with every derived copy")
    what = forget.add_mutually_exclusive_group(required=True).add_argument
    what("session", nargs="?", metavar="SESSION", help="a session's id")
    what("--text", dest="words", metavar="TEXT", help="a text, in every project; - reads stdin")
    forget.add_argument("--yes", action="store_true", help="do not ask first")

    doctor = commands.add_parser("doctor", help="check the set-up")
    doctor.add_argument("--json", action="store_true", help="print JSON")

    completion = commands.add_parser("completion", help="print a shell's completion script")
    completion.add_argument("shell", choices=("bash", "zsh", "fish"))
    for takes_a_file in (gguf, source):
        takes_a_file.complete = file_completion  # type: ignore[attr-defined]
    return parser
