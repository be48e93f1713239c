"""Answers hooks and commands on a local socket while ``dibs mcp`` runs. Each request has a thread to itself."""

import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial

from dibs.client import protocol, sockets
from dibs.client.sockets import Connection
from dibs.server import answering, transport
from dibs.server.commands import CommandRunner, Main
from dibs.server.eligibility import Eligibility, InstalledCode, command_words, hook_words
from dibs.system import environment

_TICK = protocol.SILENCE / 4
_HEAD_START = 0.001  # for a client that has its answer, which the kernel tends to wake on this very core
_REQUEST_WAIT = 5.0  # for a client that has connected and stops sending
# After this long a hook counts as hung, which leaves a new process a third of the host's 30 seconds.
_LONGEST_ANSWER = 20.0


@contextmanager
def answering_hooks(cwd: str, code: InstalledCode, main: Main) -> Iterator[None]:
    """Listen for the hooks and commands of the repository around ``cwd``. Outside any repository, do nothing."""
    prefixes = sockets.name_prefixes(cwd)
    if not prefixes:
        yield
        return
    with closing(CommandRunner(main)) as commands, closing(HookServer(prefixes[0], code, commands)):
        yield


class HookServer:
    def __init__(self, prefix: str, code: InstalledCode, commands: CommandRunner) -> None:
        self._prefix = prefix
        self._code = code
        self._commands = commands
        self._eligibility = Eligibility()
        # With any limit, writers that wait could take every thread from the release that they wait for.
        self._threads = ThreadPoolExecutor(max_workers=sys.maxsize)
        self._lock = threading.Lock()
        self._waiting: dict[Connection, float] = {}  # the clients that await an answer, and until when
        self._listener: transport.Listener | None = None
        self._stopped = threading.Event()
        try:
            self._listen()
            transport.remove_stale_sockets()
        except OSError as error:
            print(f"dibs: hooks will be slower, as this server cannot listen: {error}", file=sys.stderr)
        threading.Thread(target=self._tick, daemon=True).start()

    def close(self) -> None:
        """Take no more requests, and finish those that have begun."""
        self._stop_listening()
        self._threads.shutdown()

    def _listen(self) -> None:
        self._listener = transport.listen(self._prefix)
        threading.Thread(target=self._accept, args=(self._listener,), daemon=True).start()

    def _stop_listening(self) -> None:
        with self._lock:
            self._stopped.set()
            if self._listener:
                sockets.unlist(self._listener.path)
            self._listener = None

    def _accept(self, listener: transport.Listener) -> None:
        with closing(listener):
            while listener is self._listener:
                try:
                    self._threads.submit(self._serve, listener.accept())
                except TimeoutError:
                    continue
                except (OSError, RuntimeError):  # out of descriptors or threads, or closing
                    time.sleep(_TICK)

    def _tick(self) -> None:
        """Show waiting clients that this server is alive, and listen anew if its socket has been removed."""
        while True:
            time.sleep(_TICK)
            with self._lock:
                for client, deadline in self._waiting.items():
                    if time.monotonic() < deadline:
                        with suppress(OSError):
                            client.sendall(protocol.WORKING)
                if not self._stopped.is_set() and not (
                    self._listener and os.path.exists(self._listener.path)
                ):
                    with suppress(OSError):
                        self._listen()

    def _serve(self, client: Connection) -> None:
        with closing(client), suppress(OSError, protocol.BadMessage, environment.CallerLeft):
            client.settimeout(_REQUEST_WAIT)
            run = protocol.receive_run(client)
            if self._code.has_changed():
                self._stop_listening()
            hook, command = hook_words(run), command_words(run)
            if self._stopped.is_set() or not (hook or command) or not self._eligibility.accepts(client, run):
                client.sendall(protocol.DECLINED)
            elif hook:
                self._answer_hook(client, run, hook)
            else:
                with self._working_for(client, run, math.inf):
                    output = self._commands.run(*command)
                protocol.send_output(client, output)

    def _answer_hook(self, client: Connection, run: protocol.HookRun, words: list[str]) -> None:
        with self._working_for(client, run, _LONGEST_ANSWER):
            answer = answering.answer_run(words, run)
        with suppress(OSError):
            protocol.send_output(client, answering.output_of(answer))
        if answer.follow_up:
            time.sleep(_HEAD_START)
            with environment.of_caller(run.env):
                answer.follow_up()

    @contextmanager
    def _working_for(self, client: Connection, run: protocol.HookRun, longest: float) -> Iterator[None]:
        """Act in the client's environment, and keep it waiting for up to ``longest`` seconds."""
        with self._lock:
            self._waiting[client] = time.monotonic() + longest
        try:
            with environment.of_caller(run.env, partial(transport.has_left, client), run.cwd):
                environment.stop_if_caller_left()
                yield
        finally:
            with self._lock:
                del self._waiting[client]
