"""Runs a reply's tool calls in order, journalling each before it starts and after it ends."""

import asyncio
from functools import partial
from typing import Literal

from sessiontui.agent.approval import refusal
from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Activity, Notice, PinOffer
from sessiontui.agent.remembering import live_memories, propose, provenance
from sessiontui.errors import UserError
from sessiontui.journal.blocks import text_block
from sessiontui.journal.events import Block, ToolFinished, ToolStarted
from sessiontui.memory.items import Kind
from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.toolbox import parse_call
from sessiontui.window.clipping import clip
from sessiontui.window.items import Item, subject

_LEAST_ROOM = 100  # tokens
_LONGEST_DIFF = 100_000  # characters


def bench_for(conversation: Conversation, room: int) -> Bench:
    services = conversation.services
    return Bench(
        services.project,
        conversation.permissions(),
        services.secrets,
        services.store,
        conversation.info.id,
        conversation.window,
        conversation.budget,
        room,
        conversation.seen_files,
        partial(_propose, conversation),
        partial(live_memories, conversation),
    )


def _propose(conversation: Conversation, kind: Literal["pin"] | Kind, text: str) -> str:
    if kind != "pin":
        return propose(conversation, kind, text, provenance(conversation))
    conversation.emit(PinOffer(text, provenance(conversation)))
    return "Proposed. It is not pinned unless the user accepts it."


async def run_round(conversation: Conversation) -> None:
    window, budget = conversation.window, conversation.budget
    limit = window.total + budget.tool_round
    for call in list(window.open_calls.values()):
        fair_share = (limit - window.total) // len(window.open_calls)
        await _run_call(conversation, call, max(_LEAST_ROOM, min(budget.tool_result, fair_share)))


async def _run_call(conversation: Conversation, call: Item, room: int) -> None:
    call_id, services = call.block["id"], conversation.services
    try:
        tool, bench = parse_call(call.block, conversation.window.opened.tools), bench_for(conversation, room)
        if reason := await _refusal(conversation, call, tool, bench):
            conversation.emit(Notice(f"{call.label}: {reason}", "unattended"))
            result = Result(reason, "refused")
        else:
            conversation.record(ToolStarted(call_id))
            conversation.emit(Activity(f"Running {call.label}"))
            result = await tool.run(bench)
    except asyncio.CancelledError:
        if call_id in conversation.state.running_calls:
            conversation.record(ToolFinished(call_id, "Interrupted by the user; it may be half done.", "interrupted"))
        raise
    except (UserError, OSError) as error:
        result = Result(str(error), "error")
    if call.block["name"] in ("bash", "search"):  # they may print a file of secrets that is new
        services.learn_secrets()
    text = services.secrets.mask(result.text)
    text = clip(text, room, conversation.window.estimator, conversation.keep_output) if text.strip() else "(no output)"
    content: str | list[Block] = [text_block(text), result.image] if result.image else text
    diff = services.secrets.mask(result.diff)[:_LONGEST_DIFF]
    conversation.record(ToolFinished(call_id, content, result.outcome, result.exit_code, diff))


async def _refusal(conversation: Conversation, call: Item, tool: Tool, bench: Bench) -> str:
    verdict = tool.verdict(bench)
    diff = bench.secrets.mask(tool.preview(bench)) if verdict.answer == "ask" else ""
    about = subject(call.block) + (f"\nin {call.block['input'].get('path', '.')}" * (tool.name == "search"))
    return await refusal(conversation, verdict, f"Allow {tool.name}?", about, diff)
