"""`lipfold teach`, `read` and `book`, each in a process of its own."""

import json

pytest_plugins = ["book_fixtures"]


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_unusable_clips_are_named_and_the_rest_go_on(lipfold_command, tmp_path, phrase_folders, held_out):
    book, empty, elsewhere = tmp_path / "me.lipfold", tmp_path / "empty.mp4", tmp_path / "elsewhere"
    empty.touch()
    elsewhere.mkdir()
    folders = dict.fromkeys(["TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME", "LIPFOLD_CACHE"], str(elsewhere))

    taught = lipfold_command("teach", book, empty, phrase_folders, held_out["water"], env=folders)
    assert taught.returncode == 1 and "Added 12 takes" in taught.stdout
    assert f"{empty}: the file is empty" in taught.stderr and "which phrase is this?" in taught.stderr

    read = lipfold_command("read", book, empty, *held_out.values(), "--json", env=folders)
    failure, *readings = records(read)
    assert read.returncode == 1 and failure == {"path": str(empty), "error": f"{empty}: the file is empty"}
    assert [(reading["label"], reading["path"]) for reading in readings] == [
        (label, str(path)) for label, path in held_out.items()
    ]
    assert readings[0].keys() == {"path", "label", "confidence", "candidates"}
    assert sorted(tmp_path.rglob("*")) == [elsewhere, empty, book]


def test_reading_one_clip_imports_nothing_heavy(lipfold_command, book, held_out):
    book.rename("water", "水")
    book.fitted()
    options = {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "cp1252"}
    result = lipfold_command("read", book.path, held_out["water"], env=options)
    assert (result.returncode, result.stdout) == (0, "\\u6c34\n")
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"sklearn", "scipy.signal", "matplotlib", "joblib", "fastapi"}


def test_a_missing_book_is_not_created(lipfold_command, tmp_path, held_out):
    for command in (["read", "x.lipfold", held_out["water"]], ["book", "list", "x.lipfold"]):
        result = lipfold_command(*command, cwd=tmp_path)
        assert result.returncode == 1 and "x.lipfold: no such phrasebook" in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_book_commands(lipfold_command, book, tmp_path, talker_video):
    def run(*arguments):
        result = lipfold_command(*arguments)
        assert result.returncode == 0, result.stderr
        return result

    run("teach", book.path, talker_video(None), "--ignore", "--speaker", "A", "--strictness", "0.7")
    assert book.settings.strictness == 0.7
    run("book", "rename", book.path, "water", "[b]007")
    takes = records(run("book", "list", book.path, "--takes", "--json"))
    assert (takes[0]["label"], takes[-1]["label"], takes[-1]["speaker"]) == ("[b]007", None, "A")
    run("book", "remove", book.path, "thank you", "--take", takes[0]["id"][:8], "--ignored")
    assert run("book", "list", book.path).stdout.splitlines()[:-1] == ["  2 takes  [b]007"]
    run("book", "export", book.path, tmp_path / "out")
    assert len(list((tmp_path / "out" / "takes" / "[b]007").iterdir())) == 2


def test_real_takes(lipfold_command, data, tmp_path):
    book, manifest = tmp_path / "me.lipfold", data / "awkward" / "teach.csv"
    assert lipfold_command("teach", book, manifest).returncode == 0
    taught = records(lipfold_command("book", "list", book, "--takes", "--json"))
    readings = records(lipfold_command("read", book, manifest, "--json"))
    assert [reading["label"] for reading in readings] == [take["label"] for take in taught]
