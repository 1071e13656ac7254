"""A session has one writer. The OS frees the lock when its process ends, however it ends."""

from filelock import FileLock, Timeout

from sessiontui.config import data_dir
from sessiontui.errors import UserError


def lock_session(session_id: str) -> FileLock:
    lock = FileLock(data_dir() / "locks" / session_id, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Session {session_id} is already open. Close it there, or look at it with: sessiontui inspect {session_id}"
        ) from None
    except OSError as error:
        raise UserError(f"Cannot lock {lock.lock_file}: {error.strerror}.") from None
    return lock
