from itertools import product

import pytest
from synthetic_voice import film, voice

from lipfold.demo.talker import Talker
from lipfold.speech import SpeechModel

# On the lips, "bat" and "mat" are the same.
GRAMMAR = "#JSGF V1.0;\ngrammar things;\npublic <order> = (fetch | wash) (bat | mat | shoe) [now];\n"
SENTENCES = [
    " ".join(words).strip() for words in product(("fetch", "wash"), ("bat", "mat", "shoe"), ("", "now"))
]
QUICK = {"hidden": (96,), "epochs": 18}


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A folder with `train.csv`, `test.csv` and `things.jsgf`."""
    folder = tmp_path_factory.mktemp("sentences")
    (folder / "things.jsgf").write_text(GRAMMAR)
    for name, texts, seeds in [("train", SENTENCES, (1, 2)), ("test", SENTENCES[::2], (3,))]:
        rows = ["path,label"]
        for text, seed in product(texts, seeds):
            said = Talker(size=(200, 160)).say(text, seed=seed)
            film(folder / f"{text} {seed}.mp4", said, voice(said, seed=seed))
            rows.append(f"{text} {seed}.mp4,{text}")
        (folder / f"{name}.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def model(corpus):
    return SpeechModel.train(corpus / "train.csv", grammar=corpus / "things.jsgf", **QUICK)


@pytest.fixture(scope="session")
def model_file(model, corpus):
    model.save(corpus / "things.speech")
    return corpus / "things.speech"
