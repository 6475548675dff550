"""`pytest-cricket demo`"""

import json

import pytest

from pytest_cricket.cli import main


@pytest.mark.slow
def test_it_replays_a_pass_and_then_a_break_with_its_cause(tmp_path, capfd):
    folder = tmp_path / "new folder"
    assert main(["demo", str(folder)]) == 0
    before, after = (json.loads((folder / name).read_text()) for name in ("main.json", "run.json"))
    assert [(run["status"], run["usage"]["live"]) for run in (before, after)] == [("passed", 0), ("failed", 0)]
    assert {result["outcome"] for result in before["results"]} == {"correct"}
    (broken,) = (result for result in after["results"] if result["outcome"] != "correct")
    assert (broken["id"], broken["cause"]) == ("dog-price", "retrieval")
    assert len(broken["trials"]) > 1
    assert not any(trial.get("error") for trial in broken["trials"])
    assert (folder / "report.html").exists()
    assert str(folder / "report.html") in capfd.readouterr().out


def test_a_folder_with_files_is_left_alone(tmp_path):
    (tmp_path / "app.py").write_text("mine")
    assert (main(["demo", str(tmp_path)]), [path.read_text() for path in tmp_path.iterdir()]) == (4, ["mine"])
