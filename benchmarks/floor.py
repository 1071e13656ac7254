"""The least that a Textual chat on the SDK can do: a prompt, and the reply's last lines as plain text.

It has no journal, meter, Markdown or token counts, so what it costs in the race is the libraries' own.
"""

# ruff: noqa: E402

import gc

gc.disable()  # until the SDK has loaded, as in the app

import asyncio
import json
import sys
import time

import textual.screen
from rich.segment import Segment
from textual.app import App
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import TextArea


class Tail(Widget):
    text = ""
    lines = ()

    def draw(self):
        width, height = self.size
        source = self.text[-width * height :].split("\n")
        lines = [line[at : at + width] for line in source for at in range(0, len(line) or 1, width)]
        style = self.rich_style
        self.lines = [Strip([Segment(line.ljust(width), style)], width) for line in ([""] * height + lines)[-height:]]
        self.refresh()

    def render_lines(self, crop):
        return self.lines or [Strip.blank(crop.width)] * crop.height


def make_client():
    import anthropic

    gc.freeze()
    gc.enable()
    return anthropic.AsyncAnthropic(), anthropic.AsyncStream[object]


class Floor(App):
    CSS = "Tail { height: 1fr; width: 94; } TextArea { height: 3; }"

    def get_line_filters(self):
        return ()

    def compose(self):
        yield Tail()
        yield (prompt := TextArea())
        prompt.cursor_blink = False

    def on_ready(self):
        self.connecting = asyncio.ensure_future(asyncio.to_thread(make_client))

    def on_text_area_changed(self, event):
        if "\n" in event.text_area.text:
            event.text_area.clear()
            self.run_worker(self.stream(self.query_one(Tail)))

    async def stream(self, tail):
        client, stream_class = await self.connecting
        body = {"model": sys.argv[1], "max_tokens": 32000, "messages": [{"role": "user", "content": "go"}]}
        content = json.dumps(body | {"stream": True}).encode()
        stream = await client.post(
            "/v1/messages", content=content, cast_to=object, stream=True, stream_cls=stream_class
        )
        tail.text, asked_at = "", time.monotonic()
        async for event in stream.raw_events(stream.response):
            tail.text += event.json().get("delta", {}).get("text", "")
            if time.monotonic() - asked_at > 0.002:  # all that had piled up is read
                tail.draw()
                await asyncio.sleep(0.085)
            asked_at = time.monotonic()
        tail.draw()


if __name__ == "__main__":
    textual.screen.UPDATE_PERIOD = 1 / 500
    Floor().run()
