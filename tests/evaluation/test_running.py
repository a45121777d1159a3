import csv
import json
import os
import re
from dataclasses import replace

import numpy as np
import pytest

from lipfold import ClipError, InputError
from lipfold.evaluation import Settings, TakeCache, evaluate, running, summarise, write_report
from lipfold.evaluation import cache as cache_module
from lipfold.evaluation.cache import cached_takes
from lipfold.evaluation.changes import CHANGES
from lipfold.evaluation.sequences import read_sequence
from lipfold.media.clip import Clip
from lipfold.media.sources import find_clips


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return TakeCache(tmp_path_factory.mktemp("cache"))


def test_features_are_read_and_shuffled_labels_score_at_chance(features):
    clips = find_clips([features])
    assert summarise(evaluate(clips, Settings("unseen")))["accuracy"] > 0.95
    controls = [summarise(evaluate(clips, Settings("unseen", shuffle_labels=True, seed=n))) for n in range(5)]
    assert controls[0]["chance"] == pytest.approx(1 / 6)
    assert abs(np.mean([control["accuracy"] for control in controls]) - 1 / 6) < 0.1


def test_a_prediction_does_not_depend_on_the_other_clips_that_are_read(features):
    clips = find_clips([features])
    whole, fewer = evaluate(clips), evaluate([clip for clip in clips if clip.take != 7])
    assert [p for p in whole.predictions if p.clip.take == 6] == fewer.predictions


def test_untaught_reads_each_clip_once_taught_and_once_not(features):
    summary = summarise(evaluate(find_clips([features]), Settings("untaught")))
    assert summary["clips"] == summary["untaught_clips"] == 36
    assert summary["untaught_answered"] < summary["answered_right"]


def test_the_command_goes_on_past_an_unusable_clip_and_counts_it_wrong(features, tmp_path, lipfold_command):
    manifest = features.with_name("with-missing.csv")
    manifest.write_bytes(features.read_bytes() + b"gone.npy,NA,Ann,6\r\nlost.npy,NA,Ann,2\r\n")
    out = tmp_path / "out.csv"
    result = lipfold_command("evaluate", manifest, "--takes", 2, "--seed", 5, "--json", "--predictions", out)
    lost, *predictions, summary = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 1 and "gone.npy: no such file" in result.stderr
    assert "lost.npy" in lost["error"] and "gone.npy" in predictions[-1]["error"]
    assert (summary["right"], summary["clips"], summary["unusable"]) == (36, 37, 2)
    assert list(summary["speakers"]) == ["Ann", "Bo", "Cy"]
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["path"] for row in rows] == [prediction["path"] for prediction in predictions]
    assert {(row["takes"], row["seed"], row["reader"]) for row in rows} == {("2", "5", "aligned")}
    assert {"007", "NA", "'=1+1"} < {row["first"] for row in rows}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--set", "colour_patch=999"), "999"),
        (("--set", "nonsense=1"), "nonsense"),
        (("--set", "x"), "NAME=VALUE"),
    ],
)
def test_settings_reach_the_model_and_bad_ones_are_named(features, lipfold_command, arguments, cause):
    result = lipfold_command("evaluate", features, *arguments)
    assert result.returncode == 1 and cause in result.stderr


def test_the_report_is_self_contained_and_labels_stay_text(features, tmp_path):
    write_report(tmp_path / "r.html", evaluate(find_clips([features]), Settings(shuffle_labels=True)))
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for title in ("By speaker", "Most confused pairs", "Confusion matrix", "Embedding", "against unanswered"):
        assert title in page
    assert "&lt;script&gt;" in page and "<script" not in page and "$\\frac$ 水" in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 3


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}]), "not a whole NumPy array"),
        (np.zeros(5), r"not float64 \(5,\)"),
        (np.full((3, 2), np.nan), "NaN"),
    ],
)
def test_unusable_features_name_the_cause(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ClipError, match=f"a.npy: .*{cause}"):
        read_sequence(Clip(tmp_path / "a.npy"))


def test_features_of_two_widths_are_refused(features, tmp_path):
    np.save(tmp_path / "wide.npy", np.ones((9, 11)))
    with pytest.raises(InputError, match=r"\(11,\) in .*wide\.npy"):
        evaluate([*find_clips([features]), Clip(tmp_path / "wide.npy", "NA", "Ann", 6)])


def test_changed_scores_every_change_beside_the_clean_clips(phrase_folders, cache):
    summary = summarise(evaluate(find_clips([phrase_folders]), Settings("changed", takes=2), cache=cache))
    assert (summary["accuracy"], summary["clips"]) == (1, 4)
    assert {name: change["clips"] for name, change in summary["changes"].items()} == dict.fromkeys(CHANGES, 4)


def test_a_learned_tracker_sees_only_the_taught_takes(phrase_folders, cache, monkeypatch):
    clips, learn, seen = find_clips([phrase_folders]), running.learn_tracker, []
    monkeypatch.setattr(
        running, "learn_tracker", lambda name, takes: seen.extend(takes) or learn(name, takes)
    )
    summary = summarise(evaluate(clips, Settings(takes=2, tracker="snake"), cache=cache))
    taught = [cache.take(clip) for clip in clips if clip.path.stem != "3"]
    assert [take.points.tobytes() for take in seen] == [take.points.tobytes() for take in taught]
    assert summary["accuracy"] >= 0.75


def test_the_cache_tracks_once_and_notices_changes(talker_video, tmp_path, monkeypatch):
    tracked, track = [], cache_module.track_clip
    monkeypatch.setattr(cache_module, "track_clip", lambda *asked: tracked.append(1) or track(*asked))
    monkeypatch.setenv("LIPFOLD_CACHE", str(tmp_path / "cache"))
    (path := tmp_path / "a.mp4").write_bytes(talker_video("water", 1).read_bytes())
    clip = Clip(path, end=0.3)

    def tracks(clip):
        tracked.clear()
        assert len(next(cached_takes([clip]))) > 3
        return bool(tracked)

    fresh, kept = TakeCache.default().take(clip), TakeCache.default().take(clip)
    assert len(tracked) == 1
    assert all(np.array_equal(value, vars(kept)[name]) for name, value in vars(fresh).items())
    (entry,) = (tmp_path / "cache").glob("*/*")
    if os.name == "posix":
        assert (entry.stat().st_mode | entry.parent.stat().st_mode) & 0o077 == 0
    entry.write_bytes(entry.read_bytes()[:999])
    assert tracks(clip) and not tracks(clip) and tracks(replace(clip, end=0.4))
    path.write_bytes(talker_video("water", 2).read_bytes())
    assert tracks(clip)
    monkeypatch.setattr(cache_module, "TRACKING_VERSION", -1)
    assert tracks(clip)
    for folder in ("off", str(path)):  # Switched off, and impossible to write.
        monkeypatch.setenv("LIPFOLD_CACHE", folder)
        assert tracks(clip) and tracks(clip)
