"""The settings of the two RFMA readers."""

from dataclasses import dataclass

from lipfold.core.errors import check_choice
from lipfold.core.settings import check_ranges
from lipfold.forest.alignment import CORRESPONDENCES
from lipfold.forest.trees import ForestSettings

MOST_FRAMES, MOST_DIMENSIONS = 250, 256


@dataclass(frozen=True)
class _Shared:
    """The paper's values, where it gives them."""

    n_frames: int = 20  # Every clip is stretched to this.
    n_trees: int = 17
    leaf_size: int = 30
    criterion: str = "both"
    scatter_weight: float = 50.0
    test: str = "frame-difference"
    n_candidates: int = 16

    def __post_init__(self) -> None:
        check_ranges(self, n_frames=(2, MOST_FRAMES), n_trees=(1, 1000), n_candidates=(1, 1000))
        check_ranges(self, leaf_size=(1, 10**9))

    def forest(self, trajectory_frames: int) -> ForestSettings:
        shared = {name: getattr(self, name) for name in ForestSettings._fields if hasattr(self, name)}
        return ForestSettings(**shared)._replace(n_frames=trajectory_frames)


@dataclass(frozen=True)
class PrintedSettings(_Shared):
    correspondence: str = "known"
    pairs: str = "closest"  # As the text of equation 9 has it; or "corresponding", as its symbols allow.
    fewest_dimensions: int = 3
    most_dimensions: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("correspondence", self.correspondence, CORRESPONDENCES)
        check_choice("pairs", self.pairs, ("closest", "corresponding"))
        check_ranges(self, most_dimensions=(1, MOST_DIMENSIONS), fewest_dimensions=(1, self.most_dimensions))


@dataclass(frozen=True)
class RfmaSettings(_Shared):
    window: int = 5  # The frames of one piece of a trajectory.
    n_components: int = 0  # Of a piece. 0 is 12, or more where there are few patches.
    distance: str = "warped"  # Or "closest": equation 9.

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("distance", self.distance, ("warped", "closest"))
        least_window = 2 if self.test == "frame-difference" else 1
        check_ranges(self, window=(least_window, self.n_frames), n_components=(0, MOST_DIMENSIONS))
