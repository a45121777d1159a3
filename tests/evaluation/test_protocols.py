from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from lipfold import InputError
from lipfold.evaluation.protocols import make_folds, numbered, resolved
from lipfold.evaluation.settings import PROTOCOLS, Settings
from lipfold.media.clip import Clip


def corpus(takes=range(1, 8), speakers="xy"):
    rows = product(speakers, "dcba", takes)
    return [
        Clip(Path(f"{s}{label}{take}.mp4"), label, s, take, fold=str(take % 2)) for s, label, take in rows
    ]


def folds(clips, *protocol, **settings):
    """Each fold's name, with the (speakers, labels, takes) that it teaches and that it reads."""

    def spanned(places):
        columns = zip(*((clips[i].speaker, clips[i].label, str(clips[i].take)) for i in places), strict=True)
        return " ".join("".join(sorted(set(column))) for column in columns)

    clips = numbered(clips)
    made = make_folds(clips, resolved(Settings(*protocol, **settings), clips))
    return [(spanned(fold.taught), spanned(fold.read)) for fold in made]


def test_takes_keeps_to_one_speaker_and_reads_from_six():
    assert folds(corpus(), takes=2) == [("x abcd 12", "x abcd 67"), ("y abcd 12", "y abcd 67")]
    assert folds(corpus(speakers="x"), takes=6) == [("x abcd 123456", "x abcd 7")]
    assert folds(corpus(range(3), "x"), takes=1) == [("x abcd 1", "x abcd 23")]


def test_seen_holds_out_each_take():
    assert folds(corpus((1, 2, 3)), "seen") == [
        ("xy abcd 23", "xy abcd 1"),
        ("xy abcd 13", "xy abcd 2"),
        ("xy abcd 12", "xy abcd 3"),
    ]


def test_unseen_holds_out_each_speaker():
    assert folds(corpus((1, 2)), "unseen") == [("y abcd 12", "x abcd 12"), ("x abcd 12", "y abcd 12")]


def test_untaught_teaches_every_second_label_and_reads_all():
    assert folds(corpus(), "untaught")[:2] == [("x ac 123", "x abcd 67"), ("x bd 123", "x abcd 67")]
    assert folds(corpus(), "untaught-unseen")[:2] == [("y ac 123", "x abcd 67"), ("y bd 123", "x abcd 67")]


def test_own_folds_never_read_the_fold_train():
    clips = corpus((1, 2), "x")
    assert folds(clips, "folds") == [("x abcd 1", "x abcd 2"), ("x abcd 2", "x abcd 1")]
    split = [replace(clip, fold="Train" if clip.take == 2 else "test") for clip in clips]
    assert folds(split, "folds") == [("x abcd 2", "x abcd 1")]


def test_takes_without_numbers_are_counted_in_order():
    assert numbered([replace(clip, take=None) for clip in corpus()]) == corpus()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_clip_that_would_be_taught_and_scored_is_refused(protocol):
    clips = corpus()
    twin = replace(clips[0], take=6, fold="0", speaker="y" if "unseen" in protocol else "x")
    with pytest.raises(InputError, match="listed twice"):
        folds([*clips, twin], protocol)


@pytest.mark.parametrize(
    ("clips", "settings", "cause"),
    [
        (corpus(), {"takes": 7}, "teach fewer takes"),
        (corpus(), {"takes": 0}, "at least one take"),
        (corpus(), {"takes": 3, "read_from": 3}, "cannot start at take 3"),
        (corpus(speakers="x"), {"protocol": "unseen"}, "two speakers"),
        (corpus(), {"protocol": "best"}, "choose from takes"),
        ([replace(clip, fold=None) for clip in corpus()], {"protocol": "folds"}, "`fold` column"),
        (corpus(speakers="xyX"), {"protocol": "unseen"}, "speakers 'x' and 'X' one person"),
        ([*corpus(), Clip(Path("z.mp4"))], {}, "z.mp4 has no `label`"),
        ([*corpus(), Clip(Path("z.mp4"), "a", "x")], {}, "z.mp4 has no `take`"),
    ],
)
def test_what_cannot_be_evaluated_says_why(clips, settings, cause):
    with pytest.raises(InputError, match=cause):
        folds(clips, **settings)
