import subprocess
import sys

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from lipfold.manifold import PatchManifold, toys


@parametrize_with_checks([PatchManifold(n_patches=4)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_queries_on_a_sphere_of_unstated_dimension():
    manifold = PatchManifold(30, random_state=0).fit(toys.sphere(600, np.random.default_rng(0)))
    assert manifold.n_components_ == 2
    np.testing.assert_allclose(manifold.project([[0, 0, 1.2]]), [[0, 0, 1]], atol=0.07)
    np.testing.assert_allclose(manifold.distance([[0, 0.8, 0]]), [0.2], atol=0.07)
    np.testing.assert_allclose(abs(manifold.complete([[0.6, 0, np.nan]])), [[0.6, 0, 0.8]], atol=0.07)
    np.testing.assert_allclose(manifold.interpolate([1, 0, 0], [0, 1, 0], 3)[1], [0.71, 0.71, 0], atol=0.06)
    assert manifold.interpolate(np.eye(3), np.eye(3)[::-1], 5, method="walk").shape == (3, 5, 3)


def test_a_grid_search_prefers_enough_patches():
    search = GridSearchCV(PatchManifold(n_components=1, random_state=0), {"n_patches": [2, 16]}, cv=2)
    assert search.fit(toys.helix(300, np.random.default_rng(0))).best_params_ == {"n_patches": 16}


@pytest.mark.parametrize(
    "setting",
    [{"n_patches": 0}, {"n_components": 4}, {"merge_from": 3}, {"em_steps": -1}, {"n_neighbors": 1}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        PatchManifold(**setting).fit(np.eye(3))


def test_queries_need_a_fit():
    with pytest.raises(NotFittedError):
        PatchManifold().complete([[1.0, np.nan]])


def test_the_plain_functions_leave_scikit_learn_unimported():
    modules = "lipfold.features.eigenlips, lipfold.tracking.snake, lipfold.tracking.aam"
    code = f"import sys, {modules}; print(sorted({{'sklearn', 'scipy.spatial'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
