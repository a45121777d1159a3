from dataclasses import dataclass

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from lipfold import ClipError, InputError
from lipfold.core.arrays import from_bytes, nest, to_bytes, unnest
from lipfold.core.parallel import or_clip_error, parallel_map
from lipfold.core.settings import changed, check_ranges


@dataclass(frozen=True)
class Knobs:
    size: int = 3
    rate: float = 0.5

    def __post_init__(self):
        check_ranges(self, rate=(0, 1))


def test_arrays_in_any_memory_order_come_back_the_same():
    table = np.arange(12.0).reshape(3, 4)
    arrays = {"turned": table.T, "strided": table[:, ::2], "scalar": np.array(7)}
    loaded = unnest("part", from_bytes(to_bytes(nest("part", arrays) | nest("party", {"other": table}))))
    assert loaded.keys() == arrays.keys()
    assert all(np.array_equal(loaded[name], array) for name, array in arrays.items())


def test_a_map_keeps_the_order_and_goes_on_past_an_unusable_clip():
    def halve(number):
        if number % 2:
            raise ClipError(f"{number} is odd")
        return number // 2

    told = []
    results = parallel_map(or_clip_error(halve), [8, 3, 4], progress=lambda *report: told.append(report[1:]))
    assert list(map(str, results)) == ["4", "3 is odd", "2"]
    assert told == [(1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(
    "changes, message",
    [({"sise": 1}, "choose from size, rate"), ({"size": "big"}, "like 3"), ({"rate": 2}, "from 0 to 1")],
)
def test_a_bad_setting_is_named(changes, message):
    assert changed(Knobs(), {"size": np.int64(4), "rate": 1}) == Knobs(4, 1.0)
    with pytest.raises(InputError, match=message):
        changed(Knobs(), changes)


def test_overlapping_maps_give_blas_its_threads_back():
    def threads(_=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = threads()
        first, second = parallel_map(threads, [1, 2]), parallel_map(threads, [1, 2])
        assert next(first) == next(second) == {1}
        assert [*first] == [*second] == [{1}]
        assert threads() == before != {1}
