from lipfold.demo.files import PHRASES, UNTAUGHT


def test_the_demo_reads_unseen_takes_and_says_that_the_talker_is_synthetic(demo_run):
    folder, output = demo_run
    assert "synthetic" in output
    assert all(output.count(phrase) == 2 for phrase in PHRASES)
    assert "not sure" in next(line for line in output.splitlines() if UNTAUGHT in line)
    videos = [path.read_bytes() for path in folder.rglob("*.mp4")]
    assert len(set(videos)) == len(videos) == 24


def test_the_demo_leaves_nothing_behind_and_suits_a_narrow_console(lipfold_command, tmp_path):
    env = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path)) | {"PYTHONIOENCODING": "cp1252"}
    result = lipfold_command("demo", cwd=tmp_path, env=env | {"FORCE_COLOR": "1", "COLORTERM": "truecolor"})
    assert "5 of 5" in result.stdout
    assert "\\u" not in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_the_demo_never_writes_among_someones_takes(lipfold_command, tmp_path):
    (tmp_path / "takes").mkdir()
    result = lipfold_command("demo", "--keep", tmp_path)
    assert result.returncode == 1
    assert "takes: already there" in result.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["takes"]
