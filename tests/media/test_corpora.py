from dataclasses import replace

import pytest

from lipfold import InputError
from lipfold.media.corpora import corpus_clips, pattern_clips
from lipfold.media.manifest import read_manifest

ALIGNMENT = """0 25000 sil
25000 30000 set
30000 35000 white
35000 36000 with
36000 40000 z
40000 41000 sp
41000 50000 zero
50000 55000 soon
"""


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(ALIGNMENT)


def facts(clips):
    return [(clip.speaker, clip.label, clip.take) for clip in clips]


def test_avletters_and_miracl_at_any_depth(tmp_path):
    touch(tmp_path, "x/Lips/B3_Anya-lips.mat", "x/Lips/._B3_Anya-lips.mat", "x/Audio/mfcc/B3_Anya.mfcc")
    touch(tmp_path, "dataset/M04/words/10/02/color_001.jpg", "dataset/F01/phrases/04/10/color_001.jpg")
    assert facts(corpus_clips("avletters", tmp_path)) == [("Anya", "B", 3)]
    assert facts(corpus_clips("miracl", tmp_path)) == [("F01", "thank you", 10), ("M04", "web", 2)]
    assert facts(corpus_clips("miracl-words", tmp_path / "dataset/M04")) == [("M04", "web", 2)]
    touch(tmp_path, "cropped/M04/words/10/02/color_001.jpg")
    with pytest.raises(InputError, match="the same take"):
        corpus_clips("miracl", tmp_path)


def test_grid_sentences_and_cuts(tmp_path):
    touch(tmp_path, "s2/video/mpg_6000/swwzzs.mpg", "alignments/s2/swwzzs.align", "audio/s2/swwzzs.wav")
    assert facts(corpus_clips("grid", tmp_path)) == [("s2", "set white with z zero soon", 1)]
    cuts = [corpus_clips(name, tmp_path)[0] for name in ("grid-commands", "grid-digits")]
    assert [(cut.label, cut.start, cut.end) for cut in cuts] == [
        ("set white", 0.92, 1.48),
        ("zero", 1.56, 2.08),
    ]
    touch(tmp_path, "s3/swwzzs.mpg")
    with pytest.raises(InputError, match=r"no swwzzs\.align in a folder of s3"):
        corpus_clips("grid-digits", tmp_path)


def test_a_pattern_names_speaker_label_and_take(tmp_path):
    touch(tmp_path, "s1/s1_v1_good_bye_10.avi", "s1/s1_v1_007_9.avi", "s1/s2_v1_x_1.avi", "s1/s1_v1_x_1.txt")
    clips = pattern_clips("{speaker}/{speaker}_v*_{label}_{take}.*", tmp_path)
    assert facts(clips) == [("s1", "007", 9), ("s1", "good_bye", 10)]
    assert facts(pattern_clips("{label}/*.avi", tmp_path)) == [(None, "s1", take) for take in (1, 2, 3)]
    for pattern, cause in (
        ("{take}.avi", "where the .label"),
        ("{who}", "choose from"),
        ("{label}.mp4", "the first is s1/"),
    ):
        with pytest.raises(InputError, match=cause):
            pattern_clips(pattern, tmp_path)


def test_the_command_writes_a_manifest_that_can_move_with_its_corpus(tmp_path, lipfold_command):
    touch(tmp_path, "Lips/A1_Bill-lips.mat")
    assert lipfold_command("corpus", "avletters", ".", "-o", "out.csv", cwd=tmp_path).returncode == 0
    assert (tmp_path / "out.csv").read_text() == "path,label,speaker,take\nLips/A1_Bill-lips.mat,A,Bill,1\n"


@pytest.mark.parametrize(
    ("name", "manifest"),
    [
        ("avletters", "avletters/clips.csv"),
        ("miracl", "miracl_rgbd/clips.csv"),
        ("grid-digits", "grid/digits.csv"),
        ("grid-commands", "grid/commands.csv"),
    ],
)
def test_real_corpora_give_their_reference_manifests(data, name, manifest):
    reference = {clip.path: clip for clip in read_manifest(data / manifest)}
    clips = corpus_clips(name, (data / manifest).parent)
    assert len(clips) == len(reference)
    for clip in clips:
        known = reference[clip.path]
        assert (clip.start, clip.end) == pytest.approx((known.start, known.end), abs=0.011)
        own_order = {"take": clip.take} if name.startswith("grid") else {}
        assert clip == replace(known, start=clip.start, end=clip.end, **own_order)
