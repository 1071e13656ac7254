"""Offline token estimates: cl100k counts, scaled to Claude's tokenizers, plus the API's framing."""

import binascii
import gzip
import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from sessiontui.journal.blocks import block_text, images_in
from sessiontui.journal.events import Block
from sessiontui.provider.models import generation
from sessiontui.window.images import image_tokens
from sessiontui.window.pdfs import PAGE_IMAGE_TOKENS

if TYPE_CHECKING:
    from tiktoken import Encoding

_CL100K_SPLIT = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
_SLICE = 16_384  # tiktoken panics on very long runs of one character
_PRIOR_WEIGHT = 2000
_DECAY = 0.9


@cache
def encoding() -> "Encoding":
    import tiktoken

    words = gzip.decompress(files("sessiontui.window").joinpath("cl100k_base.tiktoken.gz").read_bytes()).split()
    ranks = dict(zip(map(binascii.a2b_base64, words[::2]), map(int, words[1::2]), strict=True))
    del words
    made = tiktoken.Encoding("cl100k_base", pat_str=_CL100K_SPLIT, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # 15 MB that tiktoken has copied, and would keep only to be pickled
    return made


def count_cl100k(text: str) -> int:
    encode = encoding().encode_ordinary
    return sum(len(encode(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))


def count_roughly(text: str) -> int:
    return len(text) // 4


class Estimator:
    """Estimates for one model. The scale starts from its tokenizer's and follows reported usage."""

    def __init__(self, model_id: str, count: Callable[[str], int] = count_cl100k, *, prose: bool = False) -> None:
        """An agent's history is mostly code and logs, which take more of Claude's tokens than `prose` does."""
        self.generation = generation(model_id)
        self._count = count
        self._new_tokenizer = self.generation >= (4, 7)
        self._estimated: float = _PRIOR_WEIGHT
        old, new = (1.1, 1.45) if prose else (1.2, 1.6)
        self._measured = _PRIOR_WEIGHT * (new if self._new_tokenizer else old)

    @property
    def scale(self) -> float:
        return self._measured / self._estimated

    def learn(self, estimated: int, measured: int) -> None:
        unscaled = estimated / self.scale
        if unscaled >= 200 and 0.7 <= measured / unscaled <= 3:
            self._estimated = self._estimated * _DECAY + unscaled
            self._measured = self._measured * _DECAY + measured

    def text(self, text: str) -> int:
        return round(self._count(text) * self.scale)

    def block(self, block: Block) -> int:
        images = sum(image_tokens(image, high_resolution=self._new_tokenizer) for image in images_in(block))
        match block["type"]:
            case "tool_use":
                per_call, per_parameter = (40, 19) if self._new_tokenizer else (34, 15)
                values = "\n".join(map(str, block["input"].values()))
                return per_call + per_parameter * len(block["input"]) + self.text(values)
            case "tool_result":
                return (5 if self.generation >= (4, 8) else 12) + images + self.text(block_text(block))
            case "document":
                return self.text(block_text(block)) or PAGE_IMAGE_TOKENS
        return 3 + images + self.text(block_text(block))

    def tools(self, schemas: list[Block]) -> int:
        """The schemas, and the preamble that the API adds once any tool is declared."""
        if not schemas:
            return 0
        return self.tool_preamble + self.text(json.dumps(schemas, ensure_ascii=False))

    @property
    def tool_preamble(self) -> int:
        by_generation = {(0, 0): 40, (4, 0): 313, (4, 1): 313, (4, 5): 497, (4, 6): 497, (4, 7): 685}
        return by_generation.get(self.generation, 286)
