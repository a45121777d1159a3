import csv
import json
import re

import numpy as np
import pytest
from synthetic_voice import film

from lipfold import ClipError, InputError
from lipfold.evaluation.speech import evaluate_speech, noise_conditions, word_errors
from lipfold.media.clip import Clip
from lipfold.media.manifest import read_manifest
from lipfold.speech import SpeechModel


def test_train_then_transcribe(lipfold_command, corpus, tmp_path):
    path = tmp_path / "me.speech"
    trained = lipfold_command(
        "speech", "train", path, corpus / "test.csv", "--set", "hidden=32", "--set", "epochs=8"
    )
    assert "knows 5 words, from audio and video" in trained.stderr

    clips = [corpus / "wash mat 3.mp4", tmp_path / "absent.mp4", corpus / "fetch shoe 3.mp4"]
    result = lipfold_command("speech", "transcribe", path, *clips, "--json")
    first, second, third = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 1
    assert (first["path"], first["text"], third["text"]) == (str(clips[0]), "wash mat", "fetch shoe")
    assert [list(word) for word in first["words"]] == [["word", "start", "end"]] * 2
    assert second == {"path": str(clips[1]), "error": f"{clips[1]}: no such file or folder"}


def test_transcribing_imports_nothing_slow(lipfold_command, model_file, corpus):
    clip = corpus / "wash mat 3.mp4"
    result = lipfold_command("speech", "transcribe", model_file, clip, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +([\w.]+)$", result.stderr, re.MULTILINE))
    assert result.stdout == "wash mat\n"
    assert "lipfold.speech.viterbi" in imported
    assert not imported & {"sklearn", "scipy.signal", "matplotlib", "joblib", "jiwer"}


def test_train_never_writes_over_another_file(lipfold_command, corpus):
    before = (corpus / "test.csv").read_bytes()
    result = lipfold_command("speech", "train", corpus / "test.csv", corpus / "train.csv")
    assert (result.returncode, (corpus / "test.csv").read_bytes()) == (1, before)
    assert "not a speech model" in result.stderr


def test_evaluate_gives_the_table_and_the_plot(lipfold_command, model_file, corpus, tmp_path):
    noise = film(tmp_path / "<b>.m4a", samples=np.random.default_rng(0).normal(0, 0.1, 40_000).astype("f4"))
    options = "--noise", noise, "--snr", 20, -35, "--report", tmp_path / "report.html", "--json"
    result = lipfold_command("speech", "evaluate", model_file, corpus / "test.csv", *options)
    clean, _, loud = rows = list(map(json.loads, result.stdout.splitlines()))
    assert [(row["noise"], row["snr"]) for row in rows] == [(None, None), ("<b>.m4a", 20), ("<b>.m4a", -35)]
    assert (clean["words"], clean["audio"]["error"], clean["both"]["error"]) == (12, 0, 0)
    assert loud["audio"]["error"] > loud["both"]["error"]
    assert loud["relative_reduction"] == pytest.approx(1 - loud["both"]["error"] / loud["audio"]["error"])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("Acoustic", "Eigenlips", "Delta lips", "image/svg", "&lt;b&gt;.m4a"))


def test_word_error_counts_wrong_inserted_and_deleted_words():
    errors = word_errors(["a b c", "d e", "f"], ["a x c y", "", "f"])
    assert errors == {"error": 4 / 6, "wrong": 1, "inserted": 1, "deleted": 2}


def test_evaluation_counts_an_unusable_clip_and_refuses_unknown_words(model, corpus):
    result = evaluate_speech(
        model, [Clip(corpus / "wash mat 3.mp4", "Wash mat."), Clip(corpus / "gone", "wash bat")]
    )
    assert (result.rows[0]["both"]["error"], len(result.unusable)) == (0.5, 1)
    with pytest.raises(InputError, match="cannot recognise 'hat'"):
        evaluate_speech(model, [Clip(corpus / "gone", "wash hat")])


@pytest.mark.parametrize(
    ("noises", "snrs", "message"), [([], [0], "needs a noise"), (["x.wav"], [np.nan], "runs from")]
)
def test_bad_noise_options(noises, snrs, message):
    with pytest.raises(InputError, match=message):
        noise_conditions(noises, snrs)


def test_the_awkward_files_give_their_sentences(data, tmp_path):
    folder = data / "awkward"
    taught = read_manifest(folder / "teach.csv")
    (tmp_path / "taught.jsgf").write_text(f"public <s> = {' | '.join(clip.label for clip in taught)};")
    model = SpeechModel.train(taught, grammar=tmp_path / "taught.jsgf", hidden=128)
    with (folder / "cases.csv").open(encoding="utf-8") as file:
        cases = {
            row["path"]: None if row["expect"] == "error" else row["label"] for row in csv.DictReader(file)
        }
    cases["audio_only.m4a"] = "bin blue at s one soon"  # Here a sound file is a clip like any other.
    results = model.transcribe_clips([Clip(folder / name) for name in cases])
    assert (
        dict(zip(cases, (None if isinstance(r, ClipError) else r.text for r in results), strict=True))
        == cases
    )
    conversation = (folder / "conversation.csv").read_text().splitlines()[1:]
    assert model.transcribe(folder / "conversation.mp4").text == " ".join(
        row.split(",")[2] for row in conversation
    )
