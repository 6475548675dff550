"""Run click's own test suite with and without --cricket, and compare the outcome of every test.

The source package is downloaded with pip, and its tests need no network. With --cricket, a bank is asked of a small
app halfway through the suite, so that tests run both before and after the cases.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

APP = "def app(prompt):\n    return '4'\n"
BANK = "".join(json.dumps({"id": f"q{n}", "question": f"What is 4 times 1^{n}?", "answer": 4}) + "\n" for n in range(8))
CRICKET = ("--cricket-model=app:cricket_app:app", "--cricket-judge=rules", "--cricket-concurrency=4")


def download_click(folder: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "download", "--no-deps", "--no-binary=click", f"--dest={folder}", "click"], check=True)
    (package,) = folder.glob("click-*.tar.gz")
    with tarfile.open(package) as archive:
        archive.extractall(folder, filter="data")
    subprocess.run([*pip, "install", "--no-deps", f"--target={folder / 'installed'}", package], check=True)
    return folder / package.name.removesuffix(".tar.gz")


def run_tests(project: Path, arguments: list[str]) -> dict[str, str]:
    """The outcome of each test, by its name."""
    report = project / "junit.xml"
    report.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-q", f"--junitxml={report}", *arguments]
    environment = os.environ | {"PYTHONPATH": str(project.parent / "installed")}
    subprocess.run(command, cwd=project, env=environment, stdout=subprocess.DEVNULL, timeout=900, check=False)
    outcomes = {}
    for test in ElementTree.parse(report).iter("testcase"):
        found = (part.tag for part in test if part.tag in ("failure", "error", "skipped"))
        outcomes[f"{test.get('classname')}::{test.get('name')}"] = next(found, "passed")
    return outcomes


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        project = download_click(Path(folder))
        (project / "cricket_app.py").write_text(APP)
        (project / "bank.jsonl").write_text(BANK)
        files = sorted(str(path.relative_to(project)) for path in project.glob("tests/**/test_*.py"))
        plain = run_tests(project, files)
        print(f"{project.name}, plain: {dict(Counter(plain.values()))}")
        files.insert(len(files) // 2, "bank.jsonl")
        failed = not plain
        for mode in ("missing", "none"):
            found = run_tests(project, [*files, *CRICKET, f"--cricket-record={mode}"])
            cases = sum("test_question[" in name and outcome == "passed" for name, outcome in found.items())
            differing = [name for name in plain if found.get(name) != plain[name]]
            print(f"with --cricket-record={mode}: {cases} cases passed, and {len(differing)} outcomes differ")
            for name in differing:
                print(f"  {name}: {plain[name]}, then {found.get(name, 'not run')}")
            failed |= bool(differing) or not cases
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
