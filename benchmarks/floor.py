"""The least that a Textual chat on the SDK can do: a prompt, and the reply's last lines as plain text.

It has no journal, meter, Markdown or token counts, so what it costs in the race is the libraries' own.
"""

import asyncio
import gc
import json
import sys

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
        self.lines = [line[at : at + width] for line in source for at in range(0, len(line) or 1, width)][-height:]
        self.refresh()

    def render_line(self, y):
        return Strip([Segment("".join(self.lines[y : y + 1]).ljust(self.size.width), self.rich_style)])


def make_client():
    import anthropic

    gc.freeze()
    return anthropic.AsyncAnthropic(), anthropic.AsyncStream[object]


class Floor(App):
    CSS = "Tail { height: 1fr; width: 94; } TextArea { height: 3; }"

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
        tail.text, frames = "", self.set_interval(0.1, tail.draw)
        async for event in stream.raw_events(stream.response):
            tail.text += event.json().get("delta", {}).get("text", "")
        frames.stop()
        tail.draw()


if __name__ == "__main__":
    Floor().run()
