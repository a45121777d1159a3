import shutil
from dataclasses import replace

import joblib
import numpy as np
import pytest
from synthetic_voice import RATE, film, voice

from lipfold import ClipError, InputError
from lipfold.demo.talker import Talker
from lipfold.media.clip import Clip
from lipfold.media.manifest import read_manifest
from lipfold.media.noise import add_noise
from lipfold.speech import SpeechModel
from lipfold.speech.fusion import in_step, sound_weight
from lipfold.speech.recording import read_recording
from lipfold.speech.settings import speech_settings
from lipfold.speech.vocabulary import word_times
from lipfold.speech.words import respelled

TALKER = Talker(size=(200, 160))
LEXICON = """;;; Spelling is what the synthetic voice says.
FETCH f e t ch
wash w a sh
bat b a t
mat m a t
shoe sh o e
shoe(2) sh o
now n o w
bash b a sh
"""


def times(words):
    return np.array([(word.start, word.end) for word in words])


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 0.01, round(seconds * RATE)).astype(np.float32)


def test_new_clips_are_transcribed_with_word_times(model, corpus):
    clips = read_manifest(corpus / "test.csv")
    for clip, transcript in zip(clips, model.transcribe_clips(clips), strict=True):
        assert transcript.text == clip.label == model.transcribe(clip, streams="audio").text
        assert times(transcript.words) == pytest.approx(times(TALKER.say(clip.label, seed=3).words), abs=0.12)


@pytest.mark.parametrize(
    "trouble",
    ["no sound", "room tone", "loud noise", "sound file", "no face", "still face", "late sound", "late face"],
)
def test_one_stream_stands_in_for_the_other(model, tmp_path, trouble):
    text = "wash shoe now" if trouble in ("no sound", "room tone", "loud noise") else "wash mat now"
    said = TALKER.say(text, seed=4)
    frames, samples, start = list(said), voice(said), 0.0
    blank = [frame._replace(image=np.full_like(frame.image, 90)) for frame in frames]
    match trouble:
        case "no sound":
            samples = None
        case "room tone":
            samples = hiss(said.seconds)
        case "loud noise":
            samples = add_noise(
                samples, voice(TALKER.say("quixotic giraffe jury")), -15, np.random.default_rng(0)
            )
        case "sound file":
            frames = []
        case "no face":
            frames = blank
        case "still face":
            frames = TALKER.rest(said.seconds)
        case "late sound":  # Only the lips have "wash", and only the sound tells "mat" from "bat".
            start = said.words[0].end - 0.05
            samples = samples[round(start * RATE) :]
        case "late face":
            frames[:20] = blank[:20]
    transcript = model.transcribe(film(tmp_path / "clip.mp4", frames, samples, sound_start=start))
    assert transcript.text == text
    assert times(transcript.words) == pytest.approx(times(said.words), abs=0.2)


def test_other_rates_and_a_clock_that_starts_late(model, tmp_path):
    said = replace(TALKER, fps=30).say("fetch bat now", seed=5)
    path = film(
        tmp_path / "clip.ts", said, voice(said, rate=48_000), rate=48_000, video_start=50, sound_start=50
    )
    transcript = model.transcribe(path)
    assert transcript.text == "fetch bat now"
    assert times(transcript.words) == pytest.approx(times(said.words), abs=0.2)


def test_sound_that_is_out_of_step_with_its_timestamps_is_moved(model, corpus):
    evidence = model.evidence(read_recording(Clip(corpus / "wash mat 3.mp4"), model.settings))
    sound, lips = evidence["audio"], evidence["video"]
    late = sound._replace(log_likelihoods=np.roll(sound.log_likelihoods, 7, axis=0))
    moved, unmoved = (in_step(one, lips, 10).log_likelihoods[10:-10] for one in (late, sound))
    np.testing.assert_equal(moved, unmoved)


def test_the_weight_follows_the_noise(model, corpus):
    clean, weights = read_recording(Clip(corpus / "wash shoe 3.mp4"), model.settings), []
    for snr in (30, -10):
        samples = add_noise(clean.sound.samples, hiss(2), snr, np.random.default_rng(0))
        evidence = model.evidence(replace(clean, sound=clean.sound._replace(samples=samples)))
        weights.append(sound_weight(evidence["audio"], evidence["video"], model.recogniser.search()))
    assert weights[0] > 0.45 > 0.3 > weights[1]


def test_a_long_recording_is_cut_at_its_pauses(model, tmp_path, monkeypatch):
    monkeypatch.setattr("lipfold.speech.recording.FRAMES_A_BLOCK", 110)
    monkeypatch.setattr("lipfold.speech.pauses.BLOCK", 4.4)
    script = [1.0, "wash", 1.8, "shoe now", 0.7, "fetch shoe", 3.0, "wash shoe", 1.0, "fetch shoe now", 0.5]
    said = TALKER.perform(script, seed=6)
    path = film(tmp_path / "long.mp4", said, voice(said))
    for streams in ("both", "audio", "video"):
        words = model.transcribe(path, streams=streams).words
        assert [word.word for word in words] == [word.text for word in said.words], streams
        assert times(words) == pytest.approx(times(said.words), abs=0.25)
    assert model.transcribe(Clip(path, start=said.phrases[3].start - 0.4)).text == "wash shoe fetch shoe now"


def test_nothing_said_gives_no_words(model, tmp_path):
    assert model.transcribe(film(tmp_path / "rest.mp4", TALKER.rest(2), hiss(2))).words == ()
    assert model.transcribe(film(tmp_path / "blink.mp4", TALKER.rest(0.04), hiss(0.01))).words == ()


def test_a_stream_that_is_asked_for_must_be_there(model, tmp_path):
    with pytest.raises(ClipError, match=r"silent\.mp4: no sound"):
        model.transcribe(film(tmp_path / "silent.mp4", TALKER.rest(0.2)), streams="audio")
    with pytest.raises(ClipError, match=r"hiss\.m4a: no video stream"):
        model.transcribe(film(tmp_path / "hiss.m4a", samples=hiss(1)), streams="video")
    with pytest.raises(InputError, match="choose from audio, video, both"):
        model.transcribe(tmp_path / "hiss.m4a", streams="lips")


def test_another_grammar_may_use_only_trained_words(model, corpus, tmp_path):
    (tmp_path / "one.jsgf").write_text("public <s> = wash bat;")
    assert model.with_grammar(tmp_path / "one.jsgf").transcribe(corpus / "wash mat 3.mp4").text == "wash bat"
    (tmp_path / "new.jsgf").write_text("public <s> = wash hat;")
    with pytest.raises(InputError, match="no training clip has the words 'hat'"):
        model.with_grammar(tmp_path / "new.jsgf")


def test_the_slides_preset_recognises_a_word_that_it_never_saw(corpus, tmp_path):
    (tmp_path / "words.dict").write_text(LEXICON)
    (tmp_path / "new.jsgf").write_text("public <s> = (fetch | wash | bash) (bat | mat | shoe);")
    model = SpeechModel.train(
        corpus / "train.csv", lexicon=tmp_path / "words.dict", preset="slides", hidden=64
    )
    assert model.recogniser.networks["both"].layers[0].shape == (19 * (9 + 10 + 10) + 1, 64)
    model.save(tmp_path / "slides.speech")
    model = SpeechModel.load(tmp_path / "slides.speech").with_grammar(
        tmp_path / "new.jsgf", lexicon=tmp_path / "words.dict"
    )
    said = TALKER.say("bash shoe", seed=7)
    assert model.transcribe(film(tmp_path / "new.mp4", said, voice(said))).text == "bash shoe"


def test_sound_files_alone_train_the_same_model_on_any_backend(tmp_path):
    clips = []
    for seed, text in enumerate(["Sí, señor.", "no señor", "sí", "No!"] * 3):
        samples = voice(TALKER.say(text, seed=seed), seed=seed)
        clips.append(Clip(film(tmp_path / f"{seed}.wav", samples=samples, codec="pcm_s16le"), text))
    model = SpeechModel.train(clips, hidden=32, epochs=6)
    assert (model.streams, model.words) == (["audio"], ["no", "señor", "sí"])
    assert model.transcribe(clips[0]).text == "sí señor"
    with pytest.raises(InputError, match="trained without video"):
        model.transcribe(clips[0], streams="video")
    with joblib.parallel_config("loky"):
        again = SpeechModel.train(clips, hidden=32, epochs=6)
    np.testing.assert_equal(again.recogniser.to_arrays(), model.recogniser.to_arrays())


def test_words_are_checked_before_any_clip_is_opened(tmp_path):
    (tmp_path / "words.dict").write_text(LEXICON)
    (tmp_path / "more.jsgf").write_text("public <s> = wash | bat;")
    absent = tmp_path / "absent.mp4"
    with pytest.raises(InputError, match=r"words\.dict: the lexicon lacks 'hat'"):
        SpeechModel.train([Clip(absent, "wash hat")], lexicon=tmp_path / "words.dict")
    with pytest.raises(InputError, match="no training clip has the words 'bat'"):
        SpeechModel.train([Clip(absent, "wash")], grammar=tmp_path / "more.jsgf")
    with pytest.raises(InputError, match="the phones 'b', 't', needed for 'bat'"):
        SpeechModel.train(
            [Clip(absent, "wash")], grammar=tmp_path / "more.jsgf", lexicon=tmp_path / "words.dict"
        )
    with pytest.raises(InputError, match=r"absent\.mp4: no transcript"):
        SpeechModel.train([absent])


def test_every_unusable_training_clip_is_named(corpus, tmp_path):
    paths = [corpus / "wash mat 1.mp4", tmp_path / "absent.mp4", film(tmp_path / "still.mp4", TALKER.rest(1))]
    with pytest.raises(
        ClipError, match=r"(?s)2 of 3 clips.*absent\.mp4: no such.*still\.mp4: no lips that move"
    ):
        SpeechModel.train([Clip(path, "wash mat") for path in paths])


def test_align_files_decide_where_words_meet(corpus, tmp_path):
    """They put the join in the middle of the second word, where no flat start would."""
    clips = []
    for text, seed in [(text, seed) for text in ("wash shoe", "fetch shoe") for seed in (1, 2)]:
        first, second = TALKER.say(text, seed=seed).words
        start, join, end = (round(25_000 * time) for time in (first.start, second.end - 0.12, second.end))
        clips.append(Clip(shutil.copy(corpus / f"{text} {seed}.mp4", tmp_path / f"{text} {seed}.mp4"), text))
        clips[-1].path.with_suffix(".align").write_text(
            f"0 {start} sil\n{start} {join} {first.text}\n{join} {end} shoe\n"
        )
    lengths = [
        SpeechModel.train(clips, use_times=use_times, hidden=16, epochs=2).recogniser.topology.lengths["shoe"]
        for use_times in (True, False)
    ]
    assert lengths[0] <= 5 < lengths[1]
    with pytest.raises(InputError, match=r"\.align: 2 words, but the transcript has 1"):
        word_times(clips[0], ["wash"])


def test_case_and_punctuation_do_not_split_a_word():
    typed = [["Water,", "please", "!"], ["more", "water"], ["I", "don't"], ["“C#”"]]
    assert respelled(typed) == [["water", "please"], ["more", "water"], ["I", "don't"], ["C#"]]
    assert respelled([["a.", "A", "b", "?"]], known=["a.", "a", "B", "?"]) == [["a.", "a.", "B", "?"]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"colour": 1}, "unknown setting 'colour'"),
        ({"epochs": "many"}, "epochs is like 24"),
        ({"lips_network.dropout": 1}, "dropout runs from 0 to 0.9"),
        ({"units": "letters"}, "choose from words, phones"),
        ({"project": True}, "need lips=eigenlips"),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        speech_settings(**changes)
