"""What a bash command line would run, read with a real parser."""

import os
import re
import shlex
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from sessiontui.errors import UserError

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

Words = tuple[str, ...]
_MOST_COMMANDS = 1000
_MOST_BYTES = 500_000

# Syntax whose meaning is all in its text. Anything else (expansions, loops, assignments) is opaque.
_PLAIN_SYNTAX = {
    *("program", "list", "pipeline", "command", "command_name", "redirected_statement", "comment"),
    *("file_redirect", "file_descriptor", "word", "number", "string", "string_content", "raw_string"),
    "concatenation",
}
# Programs that run their arguments.
RUNNERS = {
    *("sh", "bash", "zsh", "dash", "eval", "exec", "source", ".", "env", "sudo", "doas", "xargs", "nohup", "time"),
    *("timeout", "nice", "watch", "command", "ssh", "find", "awk", "sed", "perl", "ruby", "node", "php", "setsid"),
}
_DESTRUCTIVE = {
    *("rm", "mv", "cp", "dd", "chmod", "chown", "ln", "tee", "kill", "curl", "wget", "rsync", "scp", "tar"),
}
_WITH_SUBCOMMANDS = {
    *("git", "gh", "npm", "npx", "pnpm", "yarn", "bun", "deno", "uv", "uvx", "pip", "pip3", "poetry", "cargo"),
    *("go", "make", "just", "docker", "kubectl", "terraform", "aws", "gcloud", "apt", "apt-get", "brew"),
    *("dotnet", "mvn"),
}
_SUBCOMMAND_GROUPS = {"run", "exec", "compose", "-m", "pr", "issue", "repo", "stash", "remote"}


@dataclass
class Script:
    commands: list[Words] = field(default_factory=list)
    written: list[str] = field(default_factory=list)  # targets of `>`
    read: list[str] = field(default_factory=list)  # sources of `<`
    is_opaque: bool = False  # it may run more than `commands` shows

    @property
    def folders(self) -> list[str]:
        """Every folder against which it may resolve a relative path."""
        folders, current = [""], ""
        for command in self.commands:
            if program(command) in ("cd", "pushd"):
                target = next((word for word in command[1:] if not word.startswith("-")), "~")
                current = os.path.join(current, os.path.expanduser(target.replace("\0", "")))
                folders += [current, target]  # a subshell may have undone the earlier ones
            elif "-C" in command[:-1] and program(command) in ("git", "make", "tar"):
                folders.append(os.path.join(current, command[command.index("-C") + 1]))
        return list(dict.fromkeys(folders))


def parse_script(source: str) -> Script:
    script = Script()
    root = _parser().parse(source.encode()).root_node
    # The parser and bash disagree about a backslash before a line end, and about these spaces.
    script.is_opaque = root.has_error or bool(re.search(r"\\\n|[\r\v\f]", source))
    pending, commands_length = [root], 0
    while pending:
        node = pending.pop()
        pending += reversed(node.named_children)
        is_brace_list = node.type == "word" and b"{" in (node.text or b"")
        script.is_opaque |= node.type not in _PLAIN_SYNTAX or is_brace_list
        if node.type == "command":
            commands_length += node.end_byte - node.start_byte  # a nested command counts again for each around it
            if len(script.commands) == _MOST_COMMANDS or commands_length > _MOST_BYTES:
                raise UserError("A command line can hold 1,000 commands and 500 KB. Write a script to a file instead.")
            parts = (*node.children_by_field_name("name"), *node.children_by_field_name("argument"))
            script.commands.append(tuple(map(_unquoted, parts)))
        elif node.type == "file_redirect":
            _take_redirect(script, node)
    return script


def mentions(command: Words, prefix: Words) -> bool:
    """Whether the prefix's words occur in order, as `git push` does in `sudo /bin/git -C app push`."""
    if any(program((word,)) in RUNNERS or _is_python(word) for word in command):
        command = tuple(part for word in command for part in re.split(r"[\s;&|()'\"`,\[\]]+", word))
    remaining = iter(command)
    return all(any(word in (given, PurePosixPath(given).name) for given in remaining) for word in prefix)


def grantable_prefix(command: Words) -> Words:
    """The start that says what a command does. Where no start does, all of it."""
    name = program(command)
    if name in RUNNERS or name in _DESTRUCTIVE:
        return command
    if name not in _WITH_SUBCOMMANDS and not _is_python(name):
        return command[:1]
    length = 3 if command[1:2] and command[1] in _SUBCOMMAND_GROUPS else 2
    return command if command[:length][-1].startswith("-") else command[:length]


def program(command: Words) -> str:
    return PurePosixPath(command[0]).name if command else ""


def _is_python(word: str) -> bool:
    return word.rpartition("/")[2].startswith("python")


def _take_redirect(script: Script, node: "Node") -> None:
    targets = [_unquoted(child) for child in node.children_by_field_name("destination")]
    operator = next((child.type for child in node.children if not child.is_named), "")
    if targets[1:] and script.commands:  # in `git >log push`, the parser takes `push` for a second target
        script.commands[-1] += tuple(targets[1:])
    if targets and targets[0] != "/dev/null" and not (operator.endswith("&") and targets[0].isdigit()):
        (script.read if operator == "<" else script.written).append(targets[0])


def _unquoted(node: "Node") -> str:
    text = (node.text or b"").decode()
    if not re.search(r"""["'\\\s]""", text):
        return text
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))
