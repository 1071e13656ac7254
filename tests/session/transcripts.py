"""Made-up Claude Code transcripts."""

import json


def line(number, kind, content, parent=None, **extra):
    message = {"role": kind, "content": content}
    if kind == "assistant":
        usage = {"input_tokens": 1000 * number, "output_tokens": 10}
        message |= {"id": f"m{number}", "model": "claude-sonnet-5-6", "usage": usage, "stop_reason": "end_turn"}
    parent = str(parent or number - 1) if number > 1 else None
    record = {"type": kind, "uuid": str(number), "parentUuid": parent, "timestamp": f"2027-03-01T09:00:{number:02}Z"}
    return json.dumps(record | {"message": message} | extra).encode() + b"\n"


def dialogue():
    return [line(n, "user" if n % 2 else "assistant", [{"type": "text", "text": f"text {n}"}]) for n in range(1, 7)]
