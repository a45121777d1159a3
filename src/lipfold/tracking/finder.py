"""Finding the largest face of a frame, the right way up."""

from collections.abc import Iterable

from lipfold.core.arrays import Array
from lipfold.tracking.detector import NEAR, Detector, Face, detect, detect_in_view
from lipfold.tracking.mesh import Mesh, fit_mesh, mesh_view

# Detector and mesh both accept a face upside down, but not with this much confidence.
SURELY_UPRIGHT = 17.0
MOST_FACES = 3


def find_face(
    image: Array, searches: Iterable[tuple[Detector, complex]], least_size: float = 0
) -> Mesh | None:
    """The mesh of the largest face that the first fruitful search shows."""
    for detector, across in searches:
        for face in detect(image, detector, across)[:MOST_FACES]:
            if face.size >= least_size and (mesh := _upright_mesh(image, face)):
                return mesh
    return None


def _upright_mesh(image: Array, face: Face) -> Mesh | None:
    mesh = fit_mesh(image, mesh_view(face))
    if mesh.logit < SURELY_UPRIGHT or abs(mesh.face.mouth - face.mouth) > 0.1 * face.size:
        guess = mesh.face if mesh.logit > 0 else face
        views = [guess._replace(across=guess.across * turn).view(NEAR.side, 2.5) for turn in (1, -1)]
        second_looks = [
            seen
            for view in views
            for seen in detect_in_view(image, NEAR, view)
            if abs(seen.centre - guess.centre) < guess.size / 2
        ]
        if not second_looks:
            return None
        mesh = fit_mesh(image, mesh_view(max(second_looks, key=lambda seen: seen.logit)))
    if mesh.logit > 0:
        # The detector's box is rough; the mesh's own gives a crop like those of later frames.
        mesh = fit_mesh(image, mesh_view(mesh.face))
    return mesh if mesh.logit > 0 else None
