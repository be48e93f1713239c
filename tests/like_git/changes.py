"""Seeded changes, of the kinds that an agent makes with its tools and its shell."""

import random
import shlex

# Nothing changes far/, which a sparse checkout leaves out.
FILES = ["menu.txt", "señal es.txt", "src/app.txt", "src/deep/core.txt", "docs/guide.txt", "docs/[id].txt"]
ALL_FILES = [*FILES, "far/away.txt", "far/off.txt"]


def first_text(path):
    """Blocks with blank lines and braces, which a diff can pair up in several ways."""
    name = path.rpartition("/")[2].removesuffix(".txt")
    return "".join(f"{name} {number} {{\n  step {number}\n}}\n\n" for number in range(6))


class Changes:
    """Makes the same changes for the same seed. Each changes a file that no other one does, but for edits."""

    def __init__(self, agent, seed, paths=FILES):
        self.agent, self.random = agent, random.Random(seed)
        self.paths = self.random.sample(paths, len(paths))
        self.untracked = []  # the new files that git has not been told of

    def make(self, count=3):
        """Some edits of one file, and then ``count`` changes of any kind."""
        edited = self.paths.pop()
        for _ in range(3):
            self.edit(edited)
        kinds = [self.edit, self.rewrite, self.append, self.stage, self.create, self.remove, self.rename]
        kinds += [self.make_executable, self.make_binary, self.make_folder, self.link]
        for kind in self.random.sample(kinds, min(count, len(self.paths))):
            kind(self.paths.pop())
        return self

    def edit(self, path):
        file = self.agent.cwd / path
        text = file.read_bytes().decode()
        end = "\r\n" if "\r\n" in text else "\n"
        lines = text.splitlines(keepends=True)
        at, new = self.random.randrange(len(lines)), self._line() + end
        block = [new, f"}}{end}", end]
        lines[at : at + self.random.choice([0, 0, 1, 2])] = self.random.choice([[new], block])
        changed = "".join(lines)
        call = {"file_path": str(file), "old_string": text, "new_string": changed}
        assert not self.agent.use("Edit", lambda: file.write_bytes(changed.encode()) and None, **call).blocked

    def rewrite(self, path):
        assert not self.agent.write(path, f"{self._line()}\nno line end").blocked

    def append(self, path):
        self._run(f"echo {self._line()} >> {{}}", path)

    def stage(self, path):
        self.edit(path)
        self._run("git --literal-pathspecs add {}", path)
        self.edit(path)

    def create(self, path):
        folder = f"src/new-{self.random.randrange(1000)}"
        assert not self.agent.write(f"{folder}/made.txt", f"{self._line()}\n").blocked
        self._run("touch {}", f"{folder}/empty")
        self.untracked += [f"{folder}/made.txt", f"{folder}/empty"]

    def remove(self, path):
        self._run(self.random.choice(["rm {}", "git --literal-pathspecs rm -q {}"]), path)

    def rename(self, path):
        new = f"src/moved-{self.random.randrange(1000)}.txt"
        self._run("mkdir -p src && git mv {} {}", path, new)
        self.edit(new)

    def move_without_git(self, path):
        self._run("mv {} {}", path, f"{path}.moved")
        self.untracked.append(f"{path}.moved")

    def change_case(self, path):
        self._run("git mv {} {}", path, path.removesuffix("txt") + "TXT")

    def make_executable(self, path):
        self._run("chmod +x {}", path)

    def make_binary(self, path):
        self._run(f"printf 'a\\0b{self.random.randrange(1000)}' > {{}}", path)

    def make_folder(self, path):
        if "/" not in path:  # a sparse checkout would not take a new folder at the top
            return
        self._run("rm {0} && mkdir {0} && echo inside > {0}/index", path)
        self._run("git --literal-pathspecs add {}", path)

    def link(self, path):
        self._run("ln -sf nowhere {} || true", path)  # some disks have no links

    def _line(self):
        return f"draft {self.random.randrange(10_000)}"

    def _run(self, command, *paths):
        done = self.agent.shell(command.format(*map(shlex.quote, paths)))
        assert done.returncode == 0, done.stderr
