"""Sends a message with the pauses and faults that its script asks for."""

import threading

from .errors import error_body
from .messages import events
from .script import Reply
from .server import Exchange


class Gate:
    """Where held replies wait."""

    def __init__(self) -> None:
        self.holding = threading.Event()
        self._lock = threading.Lock()
        self._opened = threading.Event()
        self._for_good = False

    def hold(self) -> None:
        with self._lock:
            opened = self._opened
            self.holding.set()
        opened.wait()

    def release(self, for_good: bool = False) -> None:
        with self._lock:
            self.holding.clear()
            self._opened.set()
            self._for_good |= for_good
            if not self._for_good:
                self._opened = threading.Event()


def send_whole(http: Exchange, message: dict, reply: Reply, gate: Gate) -> None:
    if reply.hold_after is not None:
        gate.hold()
    if http.server.closing.wait(reply.delay) or reply.drop_after is not None or reply.cut_after is not None:
        http.drop()
    elif reply.error_after is not None:
        http.fail(529, "Overloaded")
    else:
        http.send_json(message)


def send_streamed(http: Exchange, message: dict, reply: Reply, gate: Gate) -> None:
    http.start_stream()
    for sent, event in enumerate([*events(message, reply.chunk), None]):
        if sent == reply.hold_after:
            gate.hold()
        if sent == reply.drop_after:
            return http.drop()
        if sent == reply.error_after:
            http.send_event(error_body(529, "Overloaded"))
        if event is None or sent in (reply.cut_after, reply.error_after):
            break
        if sent and reply.delay and http.server.closing.wait(reply.delay):
            return http.drop()
        if sent == 2:
            http.send_event({"type": "ping"})
        http.send_event(event)
    return http.end_stream()
