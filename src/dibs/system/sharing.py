"""Several system users on one repository, such as a container's root and the person.

The repository's own permissions decide who shares it. So what dibs creates is open to whoever may write in the
folder around it, whatever the umask, and what root creates belongs to that folder's owner. On Windows the
system passes rights on by itself.

The exception is a copy of a file that not all of those users may read. It stays with the user who made it.
"""

import os
import shlex
import stat
import sys
from contextlib import suppress

_WRITABLE_BY_MORE = stat.S_IWGRP | stat.S_IWOTH

if sys.platform == "win32":

    def pass_on_access(folder: str, created: int | str, *, shared: bool = True) -> None:
        pass

    def is_kept_from_writers(folder: str, file: str, root: str) -> bool:
        return False

    def is_unshared(file: str) -> bool:
        return False

    def close_to_readers(file: str) -> bool:
        return False

    def shut_out(root: str, state: str) -> str:
        return ""

    def way_in(error: BaseException) -> str:
        return ""

else:
    import grp
    import pwd

    def pass_on_access(folder: str, created: int | str, *, shared: bool = True) -> None:
        """``created`` is the descriptor of a file that was just made in ``folder``, or the path of such a folder."""
        with suppress(OSError):  # some file systems have no owners or modes
            around = os.stat(folder or os.curdir)
            gives_away = os.geteuid() == 0 and around.st_uid != 0
            if around.st_mode & stat.S_ISVTX or not (gives_away or around.st_mode & _WRITABLE_BY_MORE):
                return
            descriptor = os.dup(created) if isinstance(created, int) else os.open(created, os.O_NOFOLLOW)
            try:
                with suppress(PermissionError):  # the writer is not in the folder's group
                    os.fchown(descriptor, around.st_uid if gives_away else -1, around.st_gid)
                if shared:
                    os.fchmod(descriptor, _shared_mode(os.fstat(descriptor), around))
            finally:
                os.close(descriptor)

    def is_kept_from_writers(folder: str, file: str, root: str) -> bool:
        """Whether ``folder`` is shared with users who may not read ``file``, or enter its folders below ``root``."""
        with suppress(OSError):
            around = os.stat(_nearest_visible(folder))
            if around.st_mode & _WRITABLE_BY_MORE:
                is_open, above = _grants(os.lstat(file), stat.S_IROTH, around), file
                while is_open and len(above := os.path.dirname(above)) > len(root):
                    is_open = _grants(os.stat(above), stat.S_IXOTH, around)
                return not is_open and _has_other_writers(around)
        return False

    def is_unshared(file: str) -> bool:
        """Whether the file is in a shared folder, but was not opened to that folder's users."""
        with suppress(OSError):
            is_shared_folder = os.stat(os.path.dirname(file)).st_mode & _WRITABLE_BY_MORE
            return bool(is_shared_folder) and not os.stat(file).st_mode & (stat.S_IRGRP | stat.S_IROTH)
        return False

    def close_to_readers(file: str) -> bool:
        """Take reading from those who may not write the file. Returns whether that changed it."""
        with suppress(OSError):  # it may be another user's, or on a disk that has no modes
            mode = os.lstat(file).st_mode
            if only_reading := mode & (stat.S_IRGRP | stat.S_IROTH) & ~(mode << 1):
                os.chmod(file, stat.S_IMODE(mode) & ~only_reading)
                return os.lstat(file).st_mode != mode
        return False

    def shut_out(root: str, state: str) -> str:
        """Who may write in a worktree but not in its state folder, as "cause; remedy". Usually nobody."""
        state = _nearest_visible(state)
        tree, kept, folder = os.stat(root), os.stat(state), shlex.quote(state)
        shares_group = kept.st_mode & stat.S_IWGRP and kept.st_gid == tree.st_gid
        if kept.st_mode & stat.S_IWOTH:
            return ""
        if tree.st_mode & stat.S_IWOTH:
            who, remedy = "every user", f"chmod -R a+rwX {folder}"
        elif tree.st_mode & stat.S_IWGRP and not shares_group and not _has_a_private_group(tree):
            who, remedy = "its group", f"chgrp -R {tree.st_gid} {folder} && chmod -R g+rwX {folder}"
        elif tree.st_uid not in (0, kept.st_uid) and not shares_group:
            who, remedy = _user(tree.st_uid), f"chown -R {tree.st_uid} {folder}"
        else:
            return ""
        return (
            f"{who} may write in {root} but not in {state}, so their agents can claim nothing and their work "
            f"is not recorded; have {_user(kept.st_uid)} run `{remedy}`"
        )

    def way_in(error: BaseException) -> str:
        """What to do if the error comes from another user's file or folder. Otherwise empty."""
        if not isinstance(error, PermissionError) or not isinstance(error.filename, str):
            return ""
        path = _nearest_visible(error.filename)
        if (owner := os.stat(path).st_uid) == os.geteuid():
            return ""
        return f"{path} belongs to {_user(owner)}, who can let you in with `chown -R` or `chmod -R g+rwX`"

    def _nearest_visible(path: str) -> str:
        path = os.path.abspath(path)
        while not os.path.exists(path):
            path = os.path.dirname(path)
        return path

    def _has_other_writers(folder: os.stat_result) -> bool:
        return bool(folder.st_mode & stat.S_IWOTH) or not _has_a_private_group(folder)

    def _has_a_private_group(found: os.stat_result) -> bool:
        """Many systems give each user a group of the same name, which lets nobody else in."""
        with suppress(KeyError):
            group = grp.getgrgid(found.st_gid)
            return group.gr_name == _user(found.st_uid) and not set(group.gr_mem) - {group.gr_name}
        return found.st_gid == found.st_uid

    def _user(uid: int) -> str:
        with suppress(KeyError):
            return pwd.getpwuid(uid).pw_name
        return f"user {uid}"


def _grants(found: os.stat_result, right: int, around: os.stat_result) -> bool:
    """Whether all who may write in the folder ``around`` have a right, which is given as the bit for others."""
    is_same_group = found.st_gid == around.st_gid and not around.st_mode & stat.S_IWOTH
    return bool(found.st_mode & (right << 3 if is_same_group else right))


def _shared_mode(own: os.stat_result, around: os.stat_result) -> int:
    owners_rights, mode = own.st_mode >> 6 & 0o7, stat.S_IMODE(own.st_mode)
    if around.st_mode & stat.S_IWOTH:
        return mode | owners_rights << 3 | owners_rights
    if around.st_mode & stat.S_IWGRP and own.st_gid == around.st_gid:
        return mode | owners_rights << 3
    return mode
