"""Whether a tool call may run. Deny beats ask, and ask beats every grant."""

import glob
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Literal

from sessiontui.secrets import is_secret_file
from sessiontui.tools.rules import ACTIONS, Rule
from sessiontui.tools.shell_syntax import Script, Words, grantable_prefix, mentions, parse_script, program
from sessiontui.workspace.project import Project

_ONLY_READS = {"cat", "ls", "head", "tail", "wc", "grep", "stat", "diff", "cd", "echo"}
_ONLY_READS_IN_GIT = {"status", "diff", "log", "show", "add", "blame"}
_MOST_GLOB_MATCHES = 2000
WRITE_IN_PROJECT = Rule("write", "./")


@dataclass(frozen=True)
class Verdict:
    answer: Literal["allow", "ask", "deny"]
    reason: str = ""
    grant: Rule | None = None  # what "for this session" and "always" would allow
    is_firm: bool = False  # no grant would change it


ALLOWED = Verdict("allow")


@dataclass(frozen=True)
class Permissions:
    project: Project
    allow: list[Rule]
    ask: list[Rule]
    deny: list[Rule]

    def for_tool(self, tool: str) -> Verdict:
        """Rules without a pattern, which hold whatever the call is about."""
        for answer, rule in self._restrictions(ACTIONS.get(tool, tool)):
            if not rule.pattern:
                return _by_rule(answer, rule)
        return ALLOWED

    def for_mcp(self, tool: str, names: set[str]) -> Verdict:
        """A rule may use any of the `names`. A server's word that a tool only reads counts for nothing."""
        if restrictions := sorted((found for name in names for found in self._restrictions(name)), key=_is_ask):
            return _by_rule(*restrictions[0])
        is_granted = any(rule.action in names for rule in self.allow)
        return ALLOWED if is_granted else Verdict("ask", "it calls an MCP server", Rule(tool.lower()))

    def for_path(self, tool: str, path: Path) -> Verdict:
        action, project = ACTIONS[tool], self.project
        if verdict := self._restricted_path(action, path):
            return verdict
        exact = Rule.for_path(action, project, path)
        if Rule(tool) in self.allow or exact in self.allow:
            return ALLOWED
        if is_secret_file(path):  # a folder's grant does not reach the secrets in it
            return Verdict("ask", "it may hold secrets", exact)
        if any(rule.action == action and rule.pattern and rule.covers(project, path) for rule in self.allow):
            return ALLOWED
        folder = path if path.is_dir() else path.parent
        nearby = exact if Project(folder).is_too_broad else Rule.for_path(action, project, folder)
        if not project.contains(path):
            return Verdict("ask", "it is outside the project", nearby)
        if project.is_too_broad:
            return Verdict("ask", "the project is your home folder or above it", nearby)
        return ALLOWED if action == "read" else Verdict("ask", "it changes a file", WRITE_IN_PROJECT)

    def for_command(self, source: str) -> Verdict:
        script = parse_script(source)
        restricted = [*self._restricted_commands(script, source), *self._restricted_files(script)]
        if restricted:
            return next((verdict for verdict in restricted if verdict.answer == "deny"), restricted[0])
        if Rule("bash") in self.allow:
            return ALLOWED
        if script.is_opaque or not script.commands:
            return Verdict("ask", "no prefix can vouch for its expansions or syntax")
        for path in self._paths(script, script.written):
            if self.for_path("write", path).answer != "allow":
                return Verdict("ask", f"it writes to {self.project.show(path)}")
        for path in self._paths(script, [*script.read, *(word for command in script.commands for word in command[1:])]):
            if path.exists() or not self.project.contains(path):
                verdict = self.for_path("read", path)
                if verdict.answer != "allow" and (path.parent.exists() and path != Path("/dev/null")):
                    return Verdict("ask", f"it names {self.project.show(path)}, and {verdict.reason}")
        prefixes = [rule.words for rule in self.allow if rule.tool == "bash"]
        new = [words for words in script.commands if not any(words[: len(p)] == p for p in prefixes)]
        if not new:
            return ALLOWED
        return Verdict("ask", "it runs a command", Rule("bash", shlex.join(grantable_prefix(new[0]))))

    def _restrictions(self, action: str) -> Iterator[tuple[Literal["ask", "deny"], Rule]]:
        yield from (("deny", rule) for rule in self.deny if rule.action == action)
        yield from (("ask", rule) for rule in self.ask if rule.action == action)

    def _restricted_path(self, action: str, path: Path) -> Verdict | None:
        for answer, rule in self._restrictions(action):
            if not rule.pattern or rule.covers(self.project, path, loosely=True):
                return _by_rule(answer, rule)
        if action == "write" and self.project.is_protected(path):
            return Verdict("ask", f"writes to {self.project.show(path)} always ask", is_firm=True)
        return None

    def _restricted_commands(self, script: Script, source: str) -> Iterator[Verdict]:
        for answer, rule in self._restrictions("bash"):
            if not rule.pattern or any(mentions(command, rule.words) for command in script.commands):
                yield _by_rule(answer, rule)
            elif script.is_opaque and (
                mentions(("sh", source), rule.words) or any(_hides(words, rule.words) for words in script.commands)
            ):
                yield Verdict("ask", f"it may come under the rule {rule}", is_firm=True)

    def _restricted_files(self, script: Script) -> Iterator[Verdict]:
        """Rules about files also hold for the files that a command names."""
        for path in self._paths(script, script.written):
            if verdict := self._restricted_path("write", path):
                yield verdict
        for command in (*script.commands, ("cat", *script.read)):
            name = program(command)
            only_reads = name in _ONLY_READS or (name == "git" and _ONLY_READS_IN_GIT.intersection(command[1:2]))
            for path in self._paths(script, command[1:]):
                if path.exists() and (verdict := self._restricted_path("read", path)):
                    yield verdict
                if not only_reads and (verdict := self._restricted_path("write", path)):
                    yield Verdict("ask", f"it may change {self.project.show(path)}: {verdict.reason}", is_firm=True)

    def _paths(self, script: Script, words: Words | list[str]) -> Iterator[Path]:
        """Every word that could be a path, with `--option=` taken off and wildcards expanded."""
        for folder, word in product(script.folders, words):
            name = word.partition("=")[2] if word.startswith("-") else word
            if name and all(len(part.encode()) < 250 for part in name.split("/")) and len(name) < 2000:
                name = os.path.join(os.path.expanduser(folder), os.path.expanduser(name))
                matches = glob.iglob(name, root_dir=self.project.root) if glob.has_magic(name) else ()
                yield from map(self.project.resolve, (name, *islice(matches, _MOST_GLOB_MATCHES)))


def _hides(command: Words, prefix: Words) -> bool:
    """Whether an expansion stands where the prefix's words would."""
    for given, word in zip(command, prefix, strict=False):
        if any(mark in given for mark in "$`{"):
            return True
        if given != word:
            break
    return False


def _is_ask(restriction: tuple[str, Rule]) -> bool:
    return restriction[0] == "ask"


def _by_rule(answer: Literal["ask", "deny"], rule: Rule) -> Verdict:
    return Verdict(answer, f"of the {answer} rule {rule}", is_firm=True)
