"""A call of an MCP tool, approved and journalled like any other."""

import base64
import io
import json
from typing import TYPE_CHECKING, Any

from sessiontui.errors import UserError
from sessiontui.journal.events import Block
from sessiontui.text import encodable
from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.mcp.connection import Connection, Unanswered
from sessiontui.tools.mcp.servers import Servers
from sessiontui.tools.permissions import Verdict
from sessiontui.window.images import image_block

if TYPE_CHECKING:
    from mcp.types import ContentBlock


class McpCall(Tool):
    servers: Servers
    server: Connection
    tool: str
    arguments: dict[str, Any]

    def verdict(self, bench: Bench) -> Verdict:
        return bench.permissions.for_mcp(self.tool, self.server.names_of(self.tool))

    def about(self, call: Block) -> str:
        return json.dumps(self.arguments, indent=1, ensure_ascii=False)

    async def run(self, bench: Bench) -> Result:
        if not self.server.knows(self.tool):  # so its own name was not checked against the rules
            await self.server.ready()
            if self.verdict(bench).is_firm:
                raise UserError("The call was not made, as its server had to start first. Make it again.")
        self.servers.note_call(self.tool)
        try:
            answer = await self.server.call(self.tool, self.arguments)
        except Unanswered as error:
            return Result(str(error), "unknown")
        texts, image = [], None
        for part in answer.content:
            # The API takes only text in an error.
            if part.type == "image" and image is None and bench.window.model.sees_images and not answer.is_error:
                try:
                    data = io.BytesIO(base64.b64decode(part.data))
                    image = image_block(data, "The image", min(bench.budget.image, bench.room))
                except (UserError, ValueError) as error:
                    texts.append(f"[{error}]")
            else:
                texts.append(_text(part))
        if not answer.content and answer.structured_content is not None:
            texts.append(json.dumps(answer.structured_content, ensure_ascii=False))
        return Result(encodable("\n".join(texts)), "error" if answer.is_error else "ok", image=image)


def _text(part: "ContentBlock") -> str:
    if part.type == "text":
        return part.text
    if part.type == "resource":
        return f"{part.resource.uri}\n{getattr(part.resource, 'text', '[binary, left out]')}"
    return f"{part.name}: {part.uri}" if part.type == "resource_link" else f"[{part.type}, left out]"
