"""Loaded once by the fork server, so that hundreds of processes need not each import the libraries."""

import gc

import anthropic.resources.messages  # noqa: F401
import genai_prices.data  # noqa: F401

import benchmarks.faults.kills
import benchmarks.faults.soak  # noqa: F401
from sessiontui.window.tokens import encoding

encoding()
gc.freeze()
