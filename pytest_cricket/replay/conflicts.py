"""Resolving the merge conflicts in a cassette folder. Either side is a true recording, so one is kept whole."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import write_atomically

_CONFLICT = re.compile(rb"^<{7} [^\n]*\n(.*?)^(?:\|{7}|={7}).*?^>{7} [^\n]*\n?", re.DOTALL | re.MULTILINE)
#: This branch, and then the other one, for a file that this branch does not have.
_SIDES = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")


def resolve_conflicts(root: Path) -> set[str]:
    """Keep this branch's side of each conflict, tell git that it is resolved, and return the files' names."""
    unmerged = {entry.partition("\t")[2] for entry in _list(root, "ls-files", "--unmerged")}
    # Files are taken from the commits, since git may have mixed two recordings, or taken one for the other renamed.
    remaining = set(unmerged)
    for side in _SIDES:
        found = remaining & _list(root, "ls-tree", "-r", "--name-only", side)
        _change(root, found, "checkout", side)
        remaining -= found
    # Markers remain if they were committed, or if git is not installed.
    marked = {path: kept for path in root.rglob("*.json") if (kept := _CONFLICT.subn(rb"\1", path.read_bytes()))[1]}
    for path, (content, _) in marked.items():
        write_atomically(path, content)
    _change(root, remaining, "add")
    return unmerged | {path.relative_to(root).as_posix() for path in marked}


def _list(root: Path, command: str, *arguments: str) -> set[str]:
    try:
        listed = subprocess.run(["git", command, "-z", *arguments], cwd=root, capture_output=True, encoding="utf-8")
    except OSError:
        return set()
    return set(listed.stdout.split("\0")[:-1])


def _change(root: Path, names: Iterable[str], *arguments: str) -> None:
    if paths := "\n".join(names):
        command = ["git", "--literal-pathspecs", *arguments, "--pathspec-from-file=-"]
        if (ran := subprocess.run(command, cwd=root, input=paths, capture_output=True, encoding="utf-8")).returncode:
            raise UsageError(f"`git {arguments[0]}` failed in {root}: {ran.stderr.strip()}")
