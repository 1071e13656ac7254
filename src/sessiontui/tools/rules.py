"""Permission rules such as `bash(git status)`, `write(src/)` and `read`."""

import fnmatch
import glob
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.journal.blocks import MCP_PREFIX
from sessiontui.tools.shell_syntax import Words
from sessiontui.workspace.project import Project

# What a tool does. A rule with a pattern, and any ask or deny rule, holds for all tools that do the same.
ACTIONS = {
    "read": "read",
    "search": "read",
    "write": "write",
    "edit": "write",
    "bash": "bash",
    "recall": "recall",
    "delegate": "delegate",
}
_RULE = re.compile(r"\s*([\w.-]+)\s*(?:\((.+)\))?\s*", re.S)


def spelling(name: str) -> str:
    """Of an MCP server or tool, for comparing: people and other clients write their dots and dashes in several ways."""
    return re.sub(r"[^a-z0-9]", "_", name.lower())


@dataclass(frozen=True)
class Rule:
    tool: str
    pattern: str = ""

    @classmethod
    def parse(cls, text: str) -> "Rule":
        match = _RULE.fullmatch(text)
        if not match or not (match[1].lower() in ACTIONS or (match[1].lower().startswith(MCP_PREFIX) and not match[2])):
            raise UserError(
                f"{text!r} is not a rule. Write TOOL or TOOL(PATTERN), with one of: {', '.join(ACTIONS)}; "
                f"or {MCP_PREFIX}SERVER, or {MCP_PREFIX}SERVER__TOOL."
            )
        rule = cls(match[1].lower(), (match[2] or "").strip())
        try:
            if rule.tool == "bash":
                _ = rule.words  # refuses an open quote now, not at the first call
        except ValueError as error:
            raise UserError(f"{text!r} is not a rule: {str(error).lower()}.") from None
        return rule

    @classmethod
    def for_path(cls, action: str, project: Project, path: Path) -> "Rule":
        return cls(action, ("./" if project.contains(path) else "") + glob.escape(project.show(path)))

    def __str__(self) -> str:
        return f"{self.tool}({self.pattern})" if self.pattern else self.tool

    @property
    def action(self) -> str:
        return ACTIONS.get(self.tool) or spelling(self.tool)

    @property
    def words(self) -> Words:
        """The command prefix. A closing ` *` or `:*`, as other tools spell it, changes nothing."""
        return tuple(shlex.split(re.sub(r"(?:^|[ :])\*$", "", self.pattern)))

    def covers(self, project: Project, path: Path, *, loosely: bool = False) -> bool:
        """Whether the pattern names the path or a folder above it.

        Ask and deny rules match `loosely`: in any letter case, at any depth, and through links.
        """
        pattern = os.path.expanduser(self.pattern).removesuffix("/**")
        is_absolute = os.path.isabs(pattern)
        if loosely and not glob.has_magic(pattern) and path.is_relative_to(project.resolve(pattern)):
            return True
        if not is_absolute and not loosely and not project.contains(path):
            return False
        name, tidy = path.as_posix() if is_absolute else project.show(path), Path(pattern).as_posix()
        if tidy == ".":
            return project.contains(path)
        if loosely:
            name, tidy = name.lower(), tidy.lower().removeprefix("**/")
        starts = ("", "*/") if loosely and not pattern.startswith("./") else ("",)
        return any(fnmatch.fnmatchcase(name, start + tidy + end) for start in starts for end in ("", "/*"))
