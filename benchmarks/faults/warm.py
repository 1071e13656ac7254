"""Loaded once by the fork server, so that hundreds of processes need not each import the libraries."""

import gc
import importlib

from sessiontui.secrets import KnownSecrets
from sessiontui.window.tokens import encoding

for name in (
    *("anthropic.resources.messages", "anyio._backends._asyncio", "httpcore2", "genai_prices.data", "snowballstemmer"),
    *("sessiontui.headless", "benchmarks.faults.kills", "benchmarks.faults.soak"),
):
    importlib.import_module(name)
KnownSecrets({}).scrub("")
encoding()
gc.freeze()
