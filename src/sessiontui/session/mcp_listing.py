"""MCP servers and their tools, with what each costs and whether it has earned that."""

from dataclasses import dataclass

from sessiontui.agent.conversation import Conversation
from sessiontui.text import plural, short_count
from sessiontui.tools.mcp.settings import Use

_NO_SERVERS = "No MCP servers. Add [mcp.NAME] to the config, or /trust a .mcp.json."


@dataclass(frozen=True)
class McpRow:
    name: str  # as in rules
    label: str
    is_server: bool
    use: Use
    tokens: int
    was_used: bool
    detail: str

    @property
    def figures(self) -> str:
        return f"{self.use:12}{short_count(self.tokens):>5}  {'used' if self.was_used else 'never used':10}"

    @property
    def name_in_list(self) -> str:
        return self.label if self.is_server else f"  {self.label}"

    def __str__(self) -> str:
        return f"{self.figures}  {self.name_in_list}"


def why_no_servers(conversation: Conversation) -> str:
    return conversation.services.mcp.file_problem or _NO_SERVERS


def mcp_rows(conversation: Conversation) -> list[McpRow]:
    """Each server, then its tools. A schema that is in the window has the size that the meter gives it."""
    servers, window = conversation.services.mcp, conversation.window
    measured, rows = {item.tool: item.tokens for item in window.prefix}, []
    for server in servers.connections:
        tools = [
            McpRow(
                name := schema["name"],
                name.removeprefix(f"{server.rule_name}__"),
                False,
                servers.use_of(server, name),
                measured.get(name) or window.schema_size(schema),
                name in servers.choices.called,
                schema["description"],
            )
            for schema in server.schemas or []
        ]
        use, was_used = servers.use_of(server), any(map(server.offers, servers.choices.called))
        state = conversation.services.secrets.mask(server.state)
        label = f"{server.name}: {plural(len(tools), 'tool')}, {state}"
        detail = f"Rules and specialists call it {server.rule_name}. Its state: {state}."
        rows += [McpRow(server.rule_name, label, True, use, sum(t.tokens for t in tools), was_used, detail), *tools]
    return rows
