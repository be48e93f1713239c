"""A commit's files as git would check them out, in a scratch folder."""

import os
from collections import defaultdict
from collections.abc import Collection

from dibs import limits
from dibs.git.blobs import Blob, Blobs
from dibs.git.config import Config
from dibs.git.index import Index, index_info, joined, tree_of
from dibs.git.repo import Repo
from dibs.git.run import LAZY_FETCH, git, split_z
from dibs.textdiff.content import Content, Mode


class BaseFiles:
    def __init__(self, repo: Repo, config: Config, tree: str, folder: str) -> None:
        self._repo, self._config, self.tree, self._folder = repo, config, tree, folder
        self._index = Index(repo.root, {"GIT_INDEX_FILE": f"{folder}.index", **LAZY_FETCH})
        self._no_files = {"GIT_DIR": repo.git_dir, "GIT_WORK_TREE": f"{folder}.empty"}
        os.mkdir(f"{folder}.empty")
        self._index.git("read-tree", tree)  # which refuses a path that leads into .git or out of the checkout

    def check_out(self, wanted: Blobs, *, with_own_attributes: bool = False) -> None:
        """Filters and line ends go by the checkout's ``.gitattributes``, or else by the commit's own."""
        if not wanted:
            return
        self._fetch(wanted)
        # Git prefers a working tree's attributes. Only there, though, does it find a filter such as ./scripts/strip.
        elsewhere = self._with_other_attributes(wanted) if with_own_attributes else set()
        for paths, env in ((wanted.keys() - elsewhere, {}), (elsewhere, self._no_files)):
            if paths:
                command = ("checkout-index", f"--prefix={self._folder}/", "--force", "-z", "--stdin")
                env = {**self._index.env, **env}
                git(self._repo.root, *command, stdin=joined(paths), env=env, timeout=limits.HOUR)

    def file(self, path: str) -> str:
        return os.path.join(self._folder, path)

    def content(self, path: str, blob: Blob) -> Content:
        if os.path.islink(file := self.file(path)):
            return Content(os.fsencode(os.readlink(file)), Mode(blob.mode))
        with open(file, "rb") as stream:
            return Content(stream.read(), Mode(blob.mode))

    def outside_sparse_checkout(self, files: Blobs) -> set[str]:
        """Git marks those entries of an index that its patterns leave out. It checks out no entry that is unmarked."""
        if not files or not self._config.is_on("core.sparsecheckout"):
            return set()
        index = self._index_of(files, "sparse")
        index.git("-c", "index.sparse=false", "sparse-checkout", "reapply")
        return {line[2:] for line in split_z(index.git("ls-files", "-t", "-z")) if line[0] == "S"}

    def _fetch(self, wanted: Blobs) -> None:
        """A partial clone fetches what a diff needs in one request, but what ``checkout-index`` needs one by one."""
        if any(self._config.is_on(f"remote.{each}.promisor") for each in self._config.remotes()):
            command = ("diff-index", "--cached", "--shortstat", tree_of(self._repo, ""))
            git(self._repo.root, *command, env=self._index_of(wanted, "fetch").env, timeout=limits.HOUR)

    def _index_of(self, files: Blobs, name: str) -> Index:
        index = Index(
            self._repo.root, {**self._no_files, **LAZY_FETCH, "GIT_INDEX_FILE": f"{self._folder}.{name}"}
        )
        index.git("update-index", "-z", "--index-info", stdin=index_info(files, self.tree))
        return index

    def _with_other_attributes(self, paths: Collection[str]) -> set[str]:
        now, then = (attributes(self._index, paths, "--all", *flag) for flag in ((), ("--cached",)))
        return {path for path in paths if now[path] != then[path]}


def attributes(index: Index, paths: Collection[str], *asked: str) -> dict[str, dict[str, str]]:
    """For each path, the values that ``git check-attr`` gives, by name."""
    fields = split_z(index.git("check-attr", "-z", "--stdin", *asked, stdin=joined(paths)))
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        found[path][name] = value
    return found
