from dataclasses import replace

import cv2
import numpy as np
import pytest

from lipfold import InputError
from lipfold.demo.talker import Talker
from lipfold.features.mouth import LIPS_CENTRE, RATE, steady_mouth
from lipfold.features.trajectories import CHANNELS, GRID, PAPER_PATCHES, PatchSettings, patch_trajectories
from lipfold.media.clip import Frame
from lipfold.tracking.take import OUTER_LIPS
from lipfold.tracking.track import new_tracker, track_frames


@pytest.fixture(scope="module")
def mouth(talker_take):
    plain = steady_mouth(talker_take("thank you", 1))
    return replace(plain, depth=plain.images.astype(np.float32))


def test_a_mouth_is_centred_trimmed_and_evenly_timed():
    performance = Talker(fps=13).say("thank you", rest=1.5)
    mouth = steady_mouth(track_frames(iter(performance), new_tracker("landmarks"), name="talker"))
    [(start, end, _)] = performance.phrases
    assert start - 0.45 < mouth.times[0] < start + 0.05 and end - 0.05 < mouth.times[-1] < end + 0.55
    assert np.allclose(np.diff(mouth.times), 1 / RATE)
    assert abs(complex(*mouth.points[:, OUTER_LIPS].mean(axis=(0, 1))) - LIPS_CENTRE) < 0.5


def test_a_resting_mouth_is_marked(talker_take, mouth):
    assert mouth.moved and not steady_mouth(talker_take("", 1)).moved


def test_a_shaky_mouth_clip_is_steadied(mouth):
    picture = cv2.cvtColor(mouth.images[0], cv2.COLOR_GRAY2RGB)
    shaken = [
        np.roll(picture, shift, axis=(0, 1)) for shift in np.random.default_rng(0).integers(-2, 3, (12, 2))
    ]
    take = track_frames(
        (Frame(i / RATE, image) for i, image in enumerate(shaken)), new_tracker("none"), name=""
    )
    before, after = (
        np.std(images, axis=0)[8:-8, 8:-8].mean() for images in (shaken, steady_mouth(take).images)
    )
    assert after < before / 4


@pytest.mark.parametrize("layout", ["folded", "grid", "points"])
def test_the_array_has_every_channel_of_every_patch(mouth, layout):
    settings = replace(PAPER_PATCHES, channels="+".join(CHANNELS), layout=layout)
    values = patch_trajectories(mouth, settings)
    patches = mouth.points.shape[1] if layout == "points" else len(GRID)
    assert values.shape == (len(mouth.times), patches, len(settings.senses)) and values.dtype == np.float32
    assert np.isfinite(values).all() and values.std(axis=(0, 1)).all()
    colour = np.array(settings.senses) != "depth"
    assert np.array_equal(patch_trajectories(replace(mouth, depth=None), settings), values[..., colour])


@pytest.mark.parametrize("channel", CHANNELS)
def test_a_mirror_leaves_the_symmetric_half_as_it_was(mouth, channel):
    mirrored = replace(mouth, images=mouth.images[..., ::-1].copy(), depth=mouth.depth[..., ::-1].copy())
    settings = PatchSettings(channel, asymmetry=0)
    plain, seen = (patch_trajectories(each, settings) for each in (mouth, mirrored))
    # Whole-number gradients often lie on the edge of a HOG bin, and flow is found around whole pixels.
    tolerance = {"hog": 0.2, "depth": 0.2, "shape": 0.3}.get(channel, 0.01)
    assert np.abs(plain - seen).mean() < tolerance * np.abs(plain).mean()


def test_dimmer_light_leaves_the_default_features_as_they_were(mouth):
    bright = replace(mouth, images=mouth.images & 0xF8)
    plain, dim = patch_trajectories(bright), patch_trajectories(replace(bright, images=bright.images // 2))
    assert np.abs(plain - dim).mean() < 0.1 * np.abs(plain - plain.mean(axis=0)).mean()


def test_depth_alone_needs_depth(mouth):
    with pytest.raises(InputError, match="need depth"):
        patch_trajectories(replace(mouth, depth=None), PatchSettings("depth"))
