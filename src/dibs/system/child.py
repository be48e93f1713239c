"""Running a command as if nothing stood between it and whoever started us."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    _KEYBOARD = {signal.SIGINT, signal.SIGBREAK}
    _RELAYED = {*_KEYBOARD, signal.SIGTERM}
else:
    import resource

    _KEYBOARD = {signal.SIGINT, signal.SIGQUIT}
    _RELAYED = {*_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM}


@contextmanager
def output_as_errors() -> Iterator[None]:
    """Meanwhile, what a child prints goes to standard error."""
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(output, 1)
        os.close(output)


def end_like(code: int) -> int:
    """If the child died of a signal, die of it too: a shell ends its loop for that, not for exit 130."""
    if code < 0 and sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # ours would overwrite the child's
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-code])
    return 128 - code if code < 0 else code  # a container's first process survives that


if sys.platform == "linux":
    _SI_KERNEL = 0x80

    def run(command: Sequence[str], env: Mapping[str, str], on_start: Callable[[], object]) -> int:
        """The exit code, or minus the fatal signal. Signals stay caught, so the caller can clean up."""
        awaited = {*_RELAYED, signal.SIGCHLD}
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
        child = subprocess.Popen(
            command,
            env=env,
            close_fds=False,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, mask),
        )
        on_start()  # threads that start from here on inherit the mask
        while child.poll() is None:
            sent = signal.sigwaitinfo(awaited)
            # A terminal signals its whole foreground group, so the child has had this one.
            typed = sent.si_signo in _KEYBOARD and sent.si_code == _SI_KERNEL
            if sent.si_signo in _RELAYED and not (typed and os.getpgid(child.pid) == os.getpgrp()):
                child.send_signal(sent.si_signo)
        return child.returncode

else:

    def run(command: Sequence[str], env: Mapping[str, str], on_start: Callable[[], object]) -> int:
        """Like the Linux version, but a signal's sender is unknown: in the foreground, Ctrl-C counts as typed."""
        child: subprocess.Popen[bytes] | None = None
        early: list[int] = []

        def relay(number: int, _: object = None) -> None:
            if child is None:
                early.append(number)
            elif number not in _KEYBOARD or not _in_foreground():
                child.send_signal(number)

        for number in _RELAYED:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, which the child must inherit
                signal.signal(number, relay)
        program = shutil.which(command[0]) or command[0]  # Windows would not find npm.cmd by itself
        child = subprocess.Popen([program, *command[1:]], env=env, close_fds=False)
        for missed in early:
            relay(missed)
        on_start()
        # A signal that lands on another thread would not interrupt a blocking wait.
        while child.poll() is None:
            time.sleep(0.05)
        return child.returncode

    def _in_foreground() -> bool:
        if sys.platform != "win32":
            try:
                with open(os.ctermid(), "rb", buffering=0) as terminal:
                    return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
            except OSError:
                return False
        return True
