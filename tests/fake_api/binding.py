"""Signs thinking blocks, and checks that they come back in the conversation that produced them."""

import base64
import re
from dataclasses import dataclass, field

from .errors import Refusal
from .models import Model
from .prompt import THINKING, Item, chain, digest

_INVALID = "{path}: Invalid `signature` in `thinking` block."
_MISMATCH = _INVALID + " The block is bound to a different conversation."
_MODIFIED = "{path}: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified."


@dataclass
class _Signed:
    model: str
    prefix: bytes  # Tools, system and all earlier content other than thinking.
    previous: str | None  # The thinking block before this one.
    depth: int  # How many thinking blocks came before.
    text: str | None
    tokens: int
    epoch: int


@dataclass
class Context:
    """A prompt as the model reads it; a reply is signed against it and extends it."""

    model: Model
    items: list[Item] = field(default_factory=list)
    prefix: bytes = b""
    signatures: list[str] = field(default_factory=list)
    dropped: list[dict] = field(default_factory=list)

    def add(self, item: Item) -> None:
        self.items.append(item)
        if item.type in THINKING:
            self.signatures.append(_signature(item.block))
        else:
            self.prefix = chain(self.prefix, item.digest)

    def drop(self, item: Item, reason: str) -> None:
        self.dropped.append({"type": "thinking_dropped", "path": item.path, "reason": reason})


def _signature(block: dict) -> str:
    return block["signature" if block["type"] == "thinking" else "data"]


class Signer:
    def __init__(self) -> None:
        self._signed: dict[str, _Signed] = {}
        self._recorded: set[str] = set()
        self._rounds: dict[str, tuple[str, list[str]]] = {}  # Tool call id -> model, thinking before it.
        self._epoch = 0

    def rotate(self) -> None:
        self._epoch += 1
        self._recorded.clear()

    def adopt(self, stream: bytes) -> None:
        """Accept the signatures of a recorded stream anywhere, since their conversation is unknown."""
        found = re.findall(rb'"(?:signature|data)":\s*"([^"]+)"', stream)
        self._recorded.update(signature.decode() for signature in found)

    def sign(self, context: Context, text: str | None, tokens: int) -> str:
        signature = base64.b64encode(digest([len(self._signed), context.prefix.hex()])).decode()
        before = context.signatures
        previous = before[-1] if before else None
        self._signed[signature] = _Signed(
            context.model.id, context.prefix, previous, len(before), text, tokens, self._epoch
        )
        return signature

    def note_call(self, call: str, model: Model, signatures: list[str]) -> None:
        self._rounds[call] = (model.id, list(signatures))

    def read(self, items: list[Item], model: Model, on_mismatch: str = "error") -> Context:
        """Size the thinking and drop other models'. `on_mismatch` is error, drop_block or keep."""
        if on_mismatch != "keep":
            self._check_open_round(items, model)
        context = Context(model)
        for item in items:
            if item.type not in THINKING or self._admit(item, context, on_mismatch):
                context.add(item)
        return context

    def _admit(self, item: Item, context: Context, on_mismatch: str) -> bool:
        signature = _signature(item.block)
        signed = self._signed.get(signature)
        if signed is None or signed.text != item.block.get("thinking"):
            if on_mismatch == "keep" or signature in self._recorded:
                return True
            raise Refusal(_INVALID.format(path=item.path))
        if signed.model != context.model.id:
            context.drop(item, "model_binding_mismatch")
            return False
        item.tokens = signed.tokens
        if on_mismatch == "keep" or self._fits(signed, context):
            return True
        if on_mismatch == "drop_block":
            context.drop(item, "prefix_binding_mismatch")
            return False
        raise Refusal(_MISMATCH.format(path=item.path))

    def _fits(self, signed: _Signed, context: Context) -> bool:
        # Each earlier block passed this test too, so one link and the length prove the whole suffix.
        before = context.signatures
        is_suffix = not before or (before[-1] == signed.previous and len(before) <= signed.depth)
        return is_suffix and signed.prefix == context.prefix and signed.epoch == self._epoch

    def _check_open_round(self, items: list[Item], model: Model) -> None:
        turn: list[Item] = []
        for item in reversed(items):
            if item.role == "assistant":
                turn.append(item)
            elif turn:
                break
        sent = {_signature(i.block): i.block.get("thinking") for i in turn if i.type in THINKING}
        for item in turn:
            if item.type != "tool_use":
                continue
            author, signatures = self._rounds.get(item.block["id"], (None, []))
            if author == model.id and any(s not in sent or sent[s] != self._signed[s].text for s in signatures):
                raise Refusal(_MODIFIED.format(path=turn[-1].path))
