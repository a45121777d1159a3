"""Makes the models that later releases must open: `PYTHONPATH=tests python tests/speech/released/make.py`.

Run it when the format gets a new version. Never replace the file of a version that has been released.
"""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from synthetic_voice import film, voice

from lipfold.demo.talker import Talker
from lipfold.media.clip import Clip
from lipfold.speech import SpeechModel
from lipfold.speech.storage import VERSION

HERE = Path(__file__).parent


def filmed(path, text, seed):
    said = Talker(size=(200, 160), noise=0).say(text, seed=seed)
    return Clip(film(path, said, voice(said, seed=seed), crf=24), text)


with TemporaryDirectory() as folder:
    takes = enumerate(product(("fetch", "wash"), ("café", "shoe"), range(4)))
    clips = [filmed(Path(folder, f"{n}.mp4"), f"{verb} {thing}", seed) for n, (verb, thing, seed) in takes]
    SpeechModel.train(clips, hidden=24, window=3, epochs=60).save(HERE / f"model-{VERSION}.speech")
    lexicon = Path(folder, "words.dict")
    lexicon.write_text("fetch f e t ch\nwash w a sh\ncafé c a f é\nshoe sh o e\n", encoding="utf-8")
    slides = SpeechModel.train(
        clips, lexicon=lexicon, preset="slides", hidden=24, window=5, stride=4, epochs=60
    )
    slides.save(HERE / f"slides-{VERSION}.speech")
if not (HERE / "clip.mp4").exists():
    filmed(HERE / "clip.mp4", "wash café", 9)
