import socket

import pytest

from lipfold import ClipError, InputError
from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.media.sources import find_clips


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_phrase_folders_in_natural_order_without_junk(tmp_path):
    touch(tmp_path, "007/10.mp4", "007/9.MOV", "007/9.jpg", "007/._9.MOV", "007/Thumbs.db", "007/notes.txt")
    touch(tmp_path, "cafe\u0301/1/color_001.jpg", "cafe\u0301/2.mat", ".DS_Store", "__MACOSX/007/9.mp4")
    touch(tmp_path, "loose.webm", "empty/.DS_Store", ".trash/1.mp4")
    found = [(clip.path.relative_to(tmp_path).as_posix(), clip.label) for clip in find_clips([tmp_path])]
    assert found == [
        ("007/9.MOV", "007"),
        ("007/10.mp4", "007"),
        ("cafe\u0301/1", "caf\u00e9"),
        ("cafe\u0301/2.mat", "caf\u00e9"),
        ("loose.webm", None),
    ]


def test_sources_keep_their_order_and_what_is_missing(tmp_path):
    touch(tmp_path, "frames/1.png")
    (tmp_path / "list.CSV").write_text("path,label\nb.mp4,yes\n")
    clips = find_clips([tmp_path / "missing.mp4", str(tmp_path / "list.CSV"), tmp_path / "frames"])
    assert clips == [
        Clip(tmp_path / "missing.mp4"),
        Clip(tmp_path / "b.mp4", "yes"),
        Clip(tmp_path / "frames"),
    ]


def test_sound_files_count_only_when_asked_for(tmp_path):
    touch(tmp_path, "yes/1.mp4", "yes/2.wav")
    assert [len(find_clips([tmp_path], sounds=sounds)) for sounds in (False, True)] == [1, 2]


def test_takes_too_deep_to_label_and_workbooks_are_refused(tmp_path):
    touch(tmp_path, "Ann/water/1.mp4")
    with pytest.raises(InputError, match="phrase is unclear"):
        find_clips([tmp_path])
    with pytest.raises(InputError, match="CSV UTF-8"):
        find_clips([tmp_path / "takes.xlsx"])


def test_urls_and_playlists_open_no_connection_and_no_other_file(tmp_path, encode, drifting, monkeypatch):
    encode(tmp_path / "real.ts", drifting(5))
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        place = f"127.0.0.1:{listener.getsockname()[1]}"
        urls = [f"http://{place}/a.ts", f"tcp://{place}", "concat:real.ts", "file:real.ts"]
        lists = {}
        for kind, target in (("far", urls[0]), ("near", "real.ts")):
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n"
            lists |= {f"{kind}.m3u8": playlist, f"{kind}.mp4": playlist}
            lists[f"{kind}.mkv"] = f"ffconcat version 1.0\nfile {target}\n"
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
        (tmp_path / "clips.csv").write_text("\n".join(["path", *urls, *lists]))
        clips = find_clips(["clips.csv", *urls])
        assert len(clips) == 14
        for clip in clips:
            with pytest.raises(
                ClipError, match="a URL" if place in str(clip.path) else r"no such|not a video"
            ):
                next(read_frames(clip))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
