"""Processes that answer requests. One that takes too long is killed, which could not be done to a thread."""

from __future__ import annotations

import json
import multiprocessing
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

SECONDS = 20  # The most for one answer.
_GRACE = 0.3  # An answer that nobody waits for gets this long to finish, since a new process costs more.
_MOST = 4
_SPARE = 2


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def kill(self) -> None:
        self.process.kill()
        self.process.join()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server ends us.
    from .answers import answer

    answer(b'{"text": "zipped_divide(64:1, 8)"}')  # What a first picture loads is then loaded before it is wanted.
    with suppress(EOFError, OSError):
        while True:
            body = pipe.recv_bytes()
            try:
                reply = answer(body)
            except Exception as error:
                traceback.print_exc()
                reply = problem(f"shapestride failed, which is a fault of its own: {error!r}")
            pipe.send_bytes(reply)


def problem(message: str) -> bytes:
    """The answer to a request that has none."""
    return json.dumps({"problem": message}).encode()


class Workers:
    """A few workers, of which a spare one is always ready."""

    def __init__(self, seconds: float = SECONDS) -> None:
        self._seconds, self._lock, self._room = seconds, threading.Lock(), threading.Semaphore(_MOST)
        self._idle = [Worker() for _ in range(_SPARE)]
        self._all = set(self._idle)

    def ask(self, body: bytes, abandoned: Callable[[], bool]) -> bytes:
        """The answer to a request. `abandoned` says whether its sender has gone."""
        with self._room:
            with self._lock:
                worker = self._idle.pop()
                self._refill(1)
            reply = None
            try:
                reply = self._reply(worker, body, abandoned)
            except (EOFError, OSError):
                return problem("The work on this text was stopped, perhaps for lack of memory.")
            finally:
                self._release(worker, reply is not None)
            return reply or problem(f"This text takes more than {self._seconds:g} seconds, so it was stopped.")

    def _reply(self, worker: Worker, body: bytes, abandoned: Callable[[], bool]) -> bytes | None:
        worker.pipe.send_bytes(body)
        deadline = time.monotonic() + self._seconds
        while not worker.pipe.poll(0.05):
            if abandoned():
                deadline = min(deadline, time.monotonic() + _GRACE)
            if time.monotonic() > deadline:
                return None
        return worker.pipe.recv_bytes()

    def _release(self, worker: Worker, is_sound: bool) -> None:
        with self._lock:
            if is_sound:
                self._idle.append(worker)  # It goes next, as it may still know the text.
            elif worker in self._all:
                worker.kill()
                self._all.remove(worker)
                self._refill(_SPARE)

    def _refill(self, count: int) -> None:
        while len(self._idle) < count:
            self._idle.insert(0, Worker())
            self._all.add(self._idle[0])

    def close(self) -> None:
        with self._lock:
            while self._all:
                self._all.pop().kill()
