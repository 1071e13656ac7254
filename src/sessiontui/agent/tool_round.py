"""Runs a reply's tool calls in order, and neighbouring delegations together.

It journals each before it starts and after it ends.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Literal

from sessiontui.agent.approval import refusal
from sessiontui.agent.conversation import Conversation
from sessiontui.agent.effects import with_effects
from sessiontui.agent.frontend import Activity, Notice, PinOffer
from sessiontui.agent.remembering import live_memories, propose, provenance
from sessiontui.errors import UserError
from sessiontui.journal.blocks import text_block
from sessiontui.journal.events import Block, ToolFinished, ToolStarted
from sessiontui.memory.items import Kind
from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.toolbox import parse_call
from sessiontui.window.items import Item

Delegator = Callable[[str, str, str], Awaitable[Result]]  # given the call's id, the task and the specialist

_LEAST_ROOM = 100  # tokens
_LONGEST_DIFF = 100_000  # characters
_NAMING_THEIR_FILES = ("read", "write", "edit", "recall", "propose", "delegate")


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
        conversation.record,
    )


def _propose(conversation: Conversation, kind: Literal["pin"] | Kind, text: str) -> str:
    if kind != "pin":
        return propose(conversation, kind, text, provenance(conversation))
    conversation.emit(PinOffer(text, provenance(conversation)))
    return "Proposed. It is not pinned unless the user accepts it."


async def run_round(conversation: Conversation, delegate: Delegator | None = None) -> None:
    window, budget = conversation.window, conversation.budget
    limit = window.total + budget.tool_round

    def start(call: Item) -> Coroutine[None, None, None]:
        fair_share = (limit - window.total) // len(window.open_calls)
        return _run_call(conversation, call, max(_LEAST_ROOM, min(budget.tool_result, fair_share)), delegate)

    for is_delegation, calls in groupby(list(window.open_calls.values()), lambda c: c.block["name"] == "delegate"):
        if is_delegation:
            await _together(list(map(start, calls)))
        else:
            for call in calls:
                await start(call)


async def _together(calls: list[Coroutine[None, None, None]]) -> None:
    """When one is stopped all are, and each has journalled its end before this returns."""
    tasks = list(map(asyncio.create_task, calls))
    try:
        await asyncio.gather(*map(asyncio.shield, tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _run_call(conversation: Conversation, call: Item, room: int, delegate: Delegator | None) -> None:
    call_id, services = call.block["id"], conversation.services
    try:
        offered, by_specialist = conversation.window.opened.tools, conversation.purpose == "subagent"
        tool = parse_call(call.block, offered, services.mcp, by_specialist=by_specialist)
        bench = replace(bench_for(conversation, room), delegate=delegate and partial(delegate, call_id))
        if reason := await _refusal(conversation, call, tool, bench):
            conversation.emit(Notice(f"{call.label}: {reason}", "unattended"))
            result = Result(reason, "refused")
        else:
            conversation.record(ToolStarted(call_id))
            conversation.emit(Activity(f"Running {call.label}", kind="tool"))
            result = await tool.run(bench)
    except asyncio.CancelledError:
        if call_id in conversation.state.running_calls:
            stopped = ToolFinished(call_id, "Interrupted; it may be half done.", "interrupted")
            conversation.record(with_effects(conversation, stopped))
        raise
    except (UserError, OSError) as error:
        result = Result(str(error), "error")
    if call.block["name"] not in _NAMING_THEIR_FILES:  # the others may print a file of secrets that is new
        services.learn_secrets()
    text = services.secrets.mask(result.text)
    text = conversation.clip(text, room) if text.strip() else "(no output)"
    content: str | list[Block] = [text_block(text), result.image] if result.image else text
    diff = services.secrets.mask(result.diff)[:_LONGEST_DIFF]
    finished = ToolFinished(call_id, content, result.outcome, result.exit_code, diff)
    conversation.record(with_effects(conversation, finished))


async def _refusal(conversation: Conversation, call: Item, tool: Tool, bench: Bench) -> str:
    title, about = f"Allow {call.block['name']}?", tool.about(call.block)
    if (verdict := tool.verdict(bench)).answer != "ask":
        return await refusal(conversation, verdict, title, about)
    async with conversation.users_attention():
        # Again, as another subagent may have been given a grant meanwhile.
        verdict = tool.verdict(replace(bench, permissions=conversation.permissions()))
        return await refusal(conversation, verdict, title, about, bench.secrets.mask(tool.preview(bench)))
