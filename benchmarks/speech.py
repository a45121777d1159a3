"""Word error on GRID of each way to train the sentence recogniser. The clips are tracked once, and cached.

python benchmarks/speech.py [SYSTEM...]      The system `default` also writes its report to speech.html.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from timing import data_folder

from lipfold.evaluation import Settings, TakeCache, evaluate, summarise
from lipfold.evaluation.speech import SpeechResult, hear_conditions, noise_conditions, score_conditions
from lipfold.evaluation.speech_report import error_table, write_speech_report
from lipfold.evaluation.tables import as_text
from lipfold.media.alignments import read_alignment
from lipfold.media.manifest import read_manifest
from lipfold.media.sound import RATE, Sound, read_sound
from lipfold.speech.grammar import Grammar
from lipfold.speech.recording import LIPS_RATE, Lips, Recording
from lipfold.speech.settings import speech_settings
from lipfold.speech.teaching import fit_model
from lipfold.speech.vocabulary import pronunciations, read_grammar, read_transcripts, word_times

DATA = data_folder()
TRAIN, TEST = (read_manifest(DATA / "grid" / f"{name}.csv") for name in ("train", "test"))
GRAMMAR = read_grammar(DATA / "grid" / "grid.jsgf")
CAR, BABBLE, CROSS_TALK = DATA / "noise" / "volvo.wav", DATA / "noise" / "babble.wav", DATA / "grid_others"
LETTER = 3  # Its place in a sentence.
UNSEEN = "seven"


def conditions(*noises):
    """Clean, then each (noise, SNRs)."""
    return noise_conditions([]) + [
        one for noise, snrs in noises for one in noise_conditions([noise], snrs)[1:]
    ]


TABLE_1 = conditions((CAR, (20, 10)), (CROSS_TALK, (15, 0)), (BABBLE, (0,)))


@cache
def recording(clip, lips):
    return Recording.of(TakeCache.default().take(clip), read_sound(clip), speech_settings(lips=lips))


def recordings(clips, settings):
    return [recording(clip, settings.lips) for clip in clips], read_transcripts(clips)


def fit(examples, settings, grammar=GRAMMAR, times=None):
    lexicon = pronunciations(grammar.words, settings.units, None)
    return fit_model(*examples, times or [None] * len(examples[0]), grammar, lexicon, settings)


def train(clips=TRAIN, **changes):
    settings = speech_settings(**changes)
    examples = recordings(clips, settings)
    return fit(examples, settings, times=settings.use_times and list(map(word_times, clips, examples[1])))


def show(title, model, noises=TABLE_1, examples=None):
    found, truths = examples or recordings(TEST, model.settings)
    heard = [hear_conditions(model, one, noises, [0, number]) for number, one in enumerate(found)]
    rows = score_conditions(model, noises, truths, heard)
    print(f"\n{title}: {rows[0]['words']} words\n{as_text(error_table(rows))}", flush=True)
    return rows


def default():
    model = train()
    rows = show("Default", model, noise_conditions([CAR, BABBLE, CROSS_TALK]))
    write_speech_report(Path("speech.html"), SpeechResult(rows, []), model.settings, title="GRID, speaker 1")
    loop = Grammar.word_loop(read_transcripts(TRAIN))
    show("Word loop", replace(model, recogniser=replace(model.recogniser, grammar=loop)))


def other_split():
    """Scores 150 clips of train.csv, after training on the other 600."""
    held = TRAIN[1::4]
    model = train([clip for clip in TRAIN + TEST if clip not in held])
    show("Another split", model, examples=recordings(held, model.settings))


def unseen_word():
    model = train([clip for clip in TRAIN if UNSEEN not in clip.label.split()], units="phones")
    having = [clip for clip in TRAIN + TEST if UNSEEN in clip.label.split()]
    heard = [
        hear_conditions(model, one, TABLE_1[:1], [0])[0] for one in recordings(having, model.settings)[0]
    ]
    found = {
        name: sum(UNSEEN in texts[name].split() for texts in heard) for name in ("audio", "video", "both")
    }
    show(f"Phones, trained without {UNSEEN!r}", model)
    print(f"Of the {len(having)} clips with {UNSEEN!r}, it is found in {found}")


def spelled(clips, rng):
    """The clips' letters, cut out and joined in strings of five, between two stretches of rest."""
    strings, truths = [], []
    for group in rng.permutation(len(clips)).reshape(-1, 5):
        words = [read_alignment(clips[index].path.with_suffix(".align")) for index in group]
        spans = [(index, own[LETTER].start, own[LETTER].end) for index, own in zip(group, words, strict=True)]
        images, samples = [], []
        for index, start, end in [(group[0], 2.68, 2.92), *spans, (group[-1], 2.68, 2.92)]:
            whole, first, last = (
                recording(clips[index], "face"),
                round(start * LIPS_RATE),
                round(end * LIPS_RATE),
            )
            images.append(whole.lips.images[first:last])
            samples.append(whole.sound.samples[first * RATE // LIPS_RATE : last * RATE // LIPS_RATE])
        images = np.concatenate(images)
        lips = Lips(np.arange(len(images)) / LIPS_RATE, images, np.ones(len(images), bool))
        strings.append(Recording(lips, Sound(np.concatenate(samples))))
        truths.append([own[LETTER].word for own in words])
    return strings, truths


def spelling():
    rng = np.random.default_rng(0)
    examples = spelled(TRAIN * 3, rng)  # In three orders, so that the joins teach nothing.
    letters = Grammar.from_jsgf(f"public <spelling> = ({' | '.join(sorted(set().union(*examples[1])))})+;")
    show("Spelling", fit(examples, speech_settings(), letters), examples=spelled(TEST, rng))


def four_phrases():
    """The slides' Table 2, with each run of four of MIRACL's ten phrases in turn."""
    clips = read_manifest(DATA / "miracl_mouths" / "phrases.csv")
    labels, wrong = sorted({clip.label for clip in clips}), []
    for first in range(len(labels)):
        four = [clip for clip in clips if clip.label in (labels * 2)[first : first + 4]]
        summary = summarise(evaluate(four, Settings(takes=5, reader="hmm", tracker="none")))
        wrong.append(100 - 100 * summary["accuracy"])
    print(f"\nFour phrases: {np.mean(wrong):.1f}% wrong, from {min(wrong):.1f} to {max(wrong):.1f}")


def variant(title, **changes):
    return lambda: show(title, train(**changes))


SYSTEMS = {
    "default": default,
    "flat-start": variant("Flat start", use_times=False),
    "other-split": other_split,
    "phones": variant("Phones", units="phones"),
    "unseen-word": unseen_word,
    "spelling": spelling,
    "four-phrases": four_phrases,
    "slides": variant("Slides: projection, manifold upsampling", preset="slides"),
    "slides-unprojected": variant("Slides: manifold upsampling only", preset="slides", project=False),
    "slides-linear": variant("Slides: projection only", preset="slides", interpolation="linear"),
    "slides-neither": variant("Slides: no manifold", preset="slides", project=False, interpolation="linear"),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SYSTEMS:
        SYSTEMS[name]()
