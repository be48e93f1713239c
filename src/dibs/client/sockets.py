"""Where the servers of a repository listen, and connecting to one.

All of a user's servers are listed in one private folder, as ``REPOSITORY-PID-RANDOM``. The folder is outside
the repository, whose path may be too long for a socket's name. It does not depend on TMPDIR, since hosts give
their hooks and their MCP servers different environments. On Windows an entry is an empty file that has
the name of a pipe.
"""

import os
import stat
import sys

if sys.platform == "win32":
    from dibs.client.pipes import Pipe

    Connection = Pipe

    def folder() -> str:
        return os.path.expanduser(r"~\AppData\Local\dibs")

    def is_private(path: str) -> bool:
        return stat.S_ISDIR(os.lstat(path).st_mode)  # it inherits the rights of the user's profile

    def connect(path: str, timeout: float) -> Connection:
        return Pipe.connect(path, timeout)

else:
    import _socket as socket  # all that a client needs; the rest of ``socket`` is slow to load

    Connection = socket.socket

    def folder() -> str:
        return f"/tmp/dibs-{os.geteuid()}"

    def is_private(path: str) -> bool:
        """A request holds the caller's environment, so it must never reach another user's socket."""
        found = os.lstat(path)
        return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077

    def connect(path: str, timeout: float) -> Connection:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(timeout)
            connection.connect(path)
        except OSError:
            connection.close()
            raise
        return connection


def servers_for(cwd: str) -> list[str]:
    """The sockets of the repository that holds this folder, then those of the repositories around that."""
    try:
        names = os.listdir(folder()) if is_private(folder()) else []
    except OSError:
        return []
    prefixes = name_prefixes(cwd) if names else []
    return [os.path.join(folder(), name) for prefix in prefixes for name in names if name.startswith(prefix)]


def name_prefixes(cwd: str) -> list[str]:
    """How a socket's name starts, for each repository around a folder: with the inode of git's common folder."""
    prefixes = []
    while True:
        git_dir = _follow(os.path.join(cwd, ".git"), "gitdir: ")
        common_dir = _follow(os.path.join(git_dir, "commondir"), "")
        found = next(filter(os.path.isdir, (common_dir, git_dir)), None)
        if found and (prefix := f"{os.stat(found).st_ino}-") not in prefixes:
            prefixes.append(prefix)
        cwd, name = os.path.split(cwd)
        if not name:
            return prefixes


def unlist(path: str) -> None:
    """Spare later hooks a server that is dead or hung. One that runs again lists itself anew."""
    try:
        os.remove(path)
    except OSError:
        return


def _follow(path: str, label: str) -> str:
    """The path that a one-line file of git's points to, or ``path`` itself if it is no such file."""
    try:
        with open(path, "rb") as file:
            target = os.fsdecode(file.readline(4096)).rstrip("\r\n").removeprefix(label)
    except OSError:
        return path
    return os.path.join(os.path.dirname(path), target)
