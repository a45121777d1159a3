"""The synthetic talker's files and takes, made once a session. Treat them as read-only."""

from functools import cache

import pytest

from lipfold.demo.talker import Talker

PHRASES = ("water", "thank you", "I am cold", "help me up")


@pytest.fixture(scope="session")
def phrases():
    return PHRASES


@pytest.fixture(scope="session")
def talker_video(tmp_path_factory):
    """`talker_video(text, seed, **talker_options)` is an MP4 file. No text gives a resting face."""
    from lipfold.media.video import write_video

    @cache
    def video(text, seed=0, **options):
        talker = Talker(**options)
        path = tmp_path_factory.mktemp("talker") / "take.mp4"
        write_video(path, talker.say(text, seed=seed) if text else talker.rest(2.0, seed=seed))
        return path

    return video


@pytest.fixture(scope="session")
def talker_take():
    """`talker_take(text, seed, **talker_options)` is a tracked Take. No text gives a resting face."""
    from lipfold.tracking.track import new_tracker, track_frames

    @cache
    def take(text, seed=0, **options):
        talker = Talker(**options)
        frames = talker.say(text, seed=seed) if text else talker.rest(2.0, seed=seed)
        return track_frames(iter(frames), new_tracker("landmarks"), name="the talker")

    return take


@pytest.fixture(scope="session")
def phrase_folders(tmp_path_factory, talker_video):
    """A folder with `<phrase>/1.mp4` to `3.mp4` for each of the phrases."""
    folder = tmp_path_factory.mktemp("takes")
    for phrase in PHRASES:
        (folder / phrase).mkdir()
        for seed in (1, 2, 3):
            (folder / phrase / f"{seed}.mp4").write_bytes(talker_video(phrase, seed).read_bytes())
    return folder


@pytest.fixture(scope="session")
def held_out(talker_video):
    """For each of the phrases, a video that is not in `phrase_folders`."""
    return {phrase: talker_video(phrase, 6) for phrase in PHRASES}


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory, lipfold_command):
    """The folder that `lipfold demo --keep` filled, and what the command printed."""
    folder = tmp_path_factory.mktemp("demo") / "kept"
    result = lipfold_command("demo", "--keep", folder)
    assert result.returncode == 0, result.stderr
    return folder, result.stdout
