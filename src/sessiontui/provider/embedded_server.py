"""The child process of `embedded`. It reads one order as JSON, and answers in JSON lines."""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any, TextIO

_ERRORS_ONLY = 1
_PROMPT_CACHE_MIB = 1024


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints goes to the log
    order = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_end_with_parent, daemon=True)
    watcher.start()
    path = Path(order["path"] or _download(order["repository"], order["file"], answers))
    _tell(answers, text=f"Loading {path.name}", fraction=None)
    server = _serve(path, order["window"], order["key"])
    _tell(answers, url=server.listening_address)
    watcher.join()


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(5)
    os._exit(1)


def _tell(answers: TextIO, **message: object) -> None:
    answers.write(f"{json.dumps(message)}\n")
    answers.flush()


def _download(repository: str, file: str, answers: TextIO) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Reporter(tqdm):  # type: ignore[misc]
        def display(self, *_: object, **__: object) -> None:
            if self.total:
                text = f"Downloading {self.format_sizeof(self.total, 'B')}: {file}"
                _tell(answers, text=text, fraction=min(1, self.n / self.total))

    if isinstance(cached := try_to_load_from_cache(repository, file), str):
        return cached
    _tell(answers, text=f"Downloading {file}", fraction=None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwinding deletes the part that was downloaded
    try:
        return hf_hub_download(repository, file, tqdm_class=Reporter)
    except Exception as error:  # from the hub, the network or the disk
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")[:250]
        _tell(answers, failure=f"Cannot download {repository}: {reason}. `--local FILE.gguf` uses a file of yours.")
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _serve(path: Path, window: int, key: str) -> Any:
    import xllamacpp  # type: ignore[import-untyped]

    settings = xllamacpp.CommonParams()
    settings.model.path, settings.model_alias = str(path), {path.stem}
    settings.hostnames, settings.port, settings.api_keys = ["127.0.0.1"], 0, [key]
    settings.n_ctx, settings.n_parallel, settings.cache_ram_mib = window, 1, _PROMPT_CACHE_MIB
    settings.ui, settings.offline, settings.verbosity = False, True, _ERRORS_ONLY
    return xllamacpp.Server(settings)


if __name__ == "__main__":
    main()
