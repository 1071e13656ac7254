"""llama-server, Ollama and a tiny real model, where they are installed."""

import os
import signal
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.provider.stub import free_port

INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sessiontui-dev"
GGUF = INSTALLED / "smollm2-135m-instruct-q8_0.gguf"
WINDOW = 4096
PATIENCE = 240
needs_gguf = pytest.mark.skipif(not GGUF.exists(), reason="the local model is not installed")
needs_local_extra = pytest.mark.skipif(not find_spec("xllamacpp"), reason="the local extra is not installed")


@contextmanager
def llama_server(home, *models, more=()):
    """`models` are the arguments that say what to serve."""
    program, port = _installed("llama/bin/llama-server"), free_port()
    models = models or ("--model", GGUF, "--alias", "local", "--chat-template-file", INSTALLED / "tools.jinja")
    command = [program, *models, "--host", "127.0.0.1", "--port", port, "--ctx-size", WINDOW, "--parallel", 1]
    command += ["--offline", "--jinja", "--reasoning", "off", "--threads", 1, "--seed", 1, "--n-predict", 150, *more]
    with _serving(command, {"HOME": str(home)}, f"http://127.0.0.1:{port}", "/health") as url:
        yield url


@contextmanager
def ollama(home, more_recipe=""):
    program, host = _installed("ollama/bin/ollama"), f"127.0.0.1:{free_port()}"
    environment = {"HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_CONTEXT_LENGTH": str(WINDOW), "OLLAMA_NO_CLOUD": "1"}
    (recipe := home / "Modelfile").write_text(f"FROM {GGUF}\nPARAMETER seed 1\nPARAMETER num_thread 1\n{more_recipe}")
    with _serving([program, "serve"], environment, f"http://{host}", "/api/ps") as url:
        command = [program, "create", "tiny", "-f", recipe]
        subprocess.run(command, env=environment, check=True, capture_output=True, timeout=PATIENCE)
        yield url


def _installed(name):
    if not ((program := INSTALLED / name).exists() and GGUF.exists()):
        pytest.skip(f"{program.name} or the local model is not installed")
    return program


@contextmanager
def _serving(command, environment, url, health):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(list(map(str, command)), env=environment, start_new_session=True, **quiet) as process:
        try:
            for _ in range(PATIENCE * 5):
                assert process.poll() is None
                with suppress(OSError), direct.open(url + health, timeout=5):
                    break
                time.sleep(0.2)
            yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with the model's runner
