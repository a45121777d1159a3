import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter
from synthetic_voice import voice

from lipfold.demo.talker import Talker
from lipfold.features.plp import all_pole_cepstra, is_steady, mel_cepstra, rasta_filter, rasta_plp
from lipfold.media.noise import add_noise, coloured_noise


@pytest.fixture(scope="module")
def speech():
    return voice(Talker().say("help me with the window"))


def test_the_rasta_filter_is_the_published_one_and_runs_along_time():
    trajectories = np.random.default_rng(0).normal(size=(900, 5))
    trajectories[:3] = 0
    expected = lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.94], trajectories, axis=0)
    assert rasta_filter(trajectories)[:-2] == pytest.approx(expected[2:])


def test_the_band_pass_keeps_the_rate_of_syllables():
    hertz = np.array([0, 0.05, 4, 45])
    gains = np.abs(rasta_filter(np.cos(2 * np.pi * np.outer(np.arange(4000) / 100, hertz)))[500:-9]).max(
        axis=0
    )
    assert gains[2] > 0.9
    assert gains[[0, 1, 3]].max() < 0.15


def test_a_fixed_channel_leaves_rasta_plp_nearly_unchanged(speech):
    filtered = 5 * lfilter([1, -0.6], [1, 0.3], speech)

    def change(features):
        return np.linalg.norm(features(filtered) - features(speech)) / np.linalg.norm(
            features(speech) - features(speech).mean(axis=0)
        )

    assert change(rasta_plp) < 0.1
    assert change(lambda samples: mel_cepstra(samples, order=8)) > 0.4


def test_cepstra_are_those_of_the_all_pole_spectrum():
    lags = np.fft.irfft(np.random.default_rng(0).uniform(0.1, 3, 21))[:9]
    predictor = np.r_[1, -solve_toeplitz(lags[:-1], lags[1:])]
    spectrum = (predictor @ lags) / np.abs(np.fft.rfft(predictor, 4096)) ** 2
    assert all_pole_cepstra(lags[None])[0] == pytest.approx(np.fft.irfft(np.log(spectrum))[:9])


@pytest.mark.parametrize("features", [rasta_plp, mel_cepstra])
@pytest.mark.parametrize(("n_samples", "n_frames"), [(1, 1), (16_000, 100)])
def test_silence_gives_finite_features_of_any_order(features, n_samples, n_frames):
    result = features(np.zeros(n_samples, np.float32), order=12)
    assert result.shape == (n_frames, 13)
    assert np.isfinite(result).all()


@pytest.mark.parametrize("seed", range(10))
def test_noise_of_any_colour_is_steady_until_someone_speaks(speech, seed):
    rng = np.random.default_rng(seed)
    noise = coloured_noise(len(speech), rng)
    assert is_steady(noise)
    assert not is_steady(add_noise(speech, noise, -5, rng))


def test_frames_are_centred_on_their_times():
    click = np.zeros(16_000, np.float32)
    click[round(0.405 * 16_000)] = 1
    assert mel_cepstra(click, order=1)[:, 0].argmax() == 40
