import csv
import unicodedata
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipfold import InputError
from lipfold.media.clip import Clip
from lipfold.media.manifest import COLUMNS, read_manifest, write_manifest
from lipfold.media.text import clean_label, safe_file_name, tidy

labels = st.text(st.characters(exclude_categories=("Cc", "Cs")) | st.sampled_from("=+-@',;\" "), max_size=12)
labels = labels.map(tidy).filter(bool)


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return tmp_path_factory.mktemp("manifest") / "clips.csv"


def parse(manifest, text):
    manifest.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_manifest(manifest)


@pytest.mark.parametrize(
    "text",
    [
        'path,label,take,start\na/1.mp4,"tea, please",2,0.5\n',
        '\ufeffpath,label,take,start\r\na/1.mp4,"tea, please",2,0.5',
        'path,label,take,start\ra/1.mp4,"tea, please",2.0,.5\r',
        "path;label;take;start\na/1.mp4;tea, please;2;0,5\n",
        "sep=;\npath;label;take;start;;\n;;;;;\na/1.mp4;tea, please;2;5E-01;;\n",
        "start\ttake\tlabel\tpath\n0.5\t2\ttea, please\ta\\1.mp4\n",
        'My takes,,,\n\n Path , LABEL ,Take,Start,notes\n a/1.mp4, "tea,\u00a0 please ",2 ,0.50\n\n,,,\n',
        '"","path","label","take","start"\n"1","a/1.mp4","tea,\nplease","2","0,5"\n',
    ],
)
def test_as_spreadsheets_save_it(manifest, text):
    assert parse(manifest, text) == [Clip(manifest.parent / "a" / "1.mp4", "tea, please", take=2, start=0.5)]


def test_labels_stay_as_typed_but_for_accents(manifest):
    typed = ["NA", "007", "null", "None", "1.0", "=1+1", "'tis", "#N/A", "cafe\u0301"]
    clips = parse(manifest, "path,label\n" + "".join(f"a.mp4,{label}\n" for label in typed))
    assert [clip.label for clip in clips] == [*typed[:-1], "caf\u00e9"]


def test_a_path_finds_its_file_under_either_form_of_accent(tmp_path):
    (tmp_path / unicodedata.normalize("NFD", "é.mp4")).touch()
    assert parse(tmp_path / "clips.csv", "path\né.mp4")[0].path.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("file,label\na.mp4,x", "no header row with a `path`"),
        ("path,label\n", "lists no clips"),
        ("path,label\né.mp4,x".encode("cp1252"), "not UTF-8"),
        ("path,label\na.mp4,x".encode("utf-16"), "not UTF-8"),
        ("path,label,Label\na.mp4,x,y", "two columns are named `label`"),
        ("path,start (s)\na.mp4,1", "rename the column 'start"),
        ("path,label\na.mp4,x\nb.mp4,tea, please", "line 3: more cells"),
        ('path,label\na.mp4,"tea\nb.mp4,x', "line 2: .*quotation marks"),
        ('path,label\na.mp4,"tea\nb.mp4,"x"', "line 2: .*quotation marks"),
        ("path,label\n,x", "line 2: the `path` is empty"),
        ("path,start\na.mp4,00:01", "`start` is '00:01'"),
        ("path,start\na.mp4,nan", "`start` is 'nan'"),
        ("path,start\na.mp4,-1", "`start` is '-1'"),
        ('path,start\na.mp4,"1,234"', "ambiguous; write 1234 or 1.234"),
        ("path,start,end\na.mp4,2,1", "not after"),
        ("path,take\na.mp4,1.5", "not a whole number"),
        ("path,fps\na.mp4,0", "`fps` is 0"),
    ],
)
def test_what_is_unclear_names_the_cause(manifest, text, cause):
    with pytest.raises(InputError, match=f"clips.csv.*{cause}"):
        parse(manifest, text)


@given(st.lists(st.tuples(labels, st.none() | labels, st.integers(0, 99), st.floats(0, 1e4)), min_size=1))
def test_what_is_written_reads_back_and_holds_no_formula(manifest, rows):
    clips = [
        Clip(manifest.parent / f"{safe_file_name(label)}.mp4", label, speaker, take, start=round(start, 6))
        for label, speaker, take, start in rows
    ]
    write_manifest(manifest, clips)
    assert read_manifest(manifest) == clips
    with manifest.open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)


@given(
    st.lists(labels.filter(lambda label: label[0] != "'"), min_size=1), st.sampled_from(",;\t"), st.booleans()
)
def test_any_dialect_of_the_csv_module_reads_the_same(manifest, texts, delimiter, quote_all):
    with manifest.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        )
        writer.writerows([("label", "path"), *((text, "a.mp4") for text in texts)])
    assert [clip.label for clip in read_manifest(manifest)] == texts


@given(st.lists(st.sampled_from([*COLUMNS, *',,,;"\n\n\r\0\\', "1", "1e99", "."]) | st.text(max_size=3)))
def test_any_text_gives_clips_or_an_input_error(manifest, pieces):
    try:
        assert all(isinstance(clip.path, Path) for clip in parse(manifest, "path," + "".join(pieces)))
    except InputError as error:
        assert "clips.csv" in str(error)


@given(st.text(max_size=300) | st.sampled_from(["..", "../x", "CON", "nul.txt", "a.", "C:x", ".x", "a\\b"]))
def test_a_safe_name_is_one_visible_file_on_windows_too(text):
    name = safe_file_name(text)
    assert PureWindowsPath(name).parts == (name,) and not set(name) & set('<>:"|?*\0')
    assert name[0] != "." and name[-1] not in ". " and len(name.encode()) < 250
    assert name.partition(".")[0].lower() not in ("con", "nul")


def test_safe_names_differ_and_plain_ones_are_kept():
    assert safe_file_name("a/b") != safe_file_name("a?b")
    assert safe_file_name("tea, s'il vous plaît") == "tea, s'il vous plaît"


@pytest.mark.parametrize("text", ["", " \u200b", "a\x1b[2J", "\udcff"])
def test_an_empty_or_unprintable_label_is_refused(text):
    with pytest.raises(InputError):
        clean_label(text)
