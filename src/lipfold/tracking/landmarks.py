"""The default tracker: the face mesh on key frames, optical flow between them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.media.clip import Frame
from lipfold.tracking.depth import colour_to_depth, cut_depth
from lipfold.tracking.detector import NEAR, searches
from lipfold.tracking.finder import find_face
from lipfold.tracking.flow import follow_points, follow_region
from lipfold.tracking.mesh import KEPT, Mesh, fit_mesh, mesh_view, picture_pose
from lipfold.tracking.pose import Pose, cut, grey
from lipfold.tracking.take import ANCHORS, MOUTH_CENTRE, PICTURE_HEIGHT, PICTURE_WIDTH, Sighting

KEY_INTERVAL = 0.35  # Seconds between runs of the mesh.
LONGEST_GAP = 0.5  # Seconds without the face that are bridged.
SEARCH_INTERVAL = 0.5  # Seconds between searches at every roll, while there is no face.
LOOK_AROUND_INTERVAL = 2.0  # Seconds between looks for a larger face.
SAME_SIZE = 0.75  # Faces whose sizes are closer than this ratio may be one face.
LEAST_MATCH = 0.85  # The correlation under which optical flow is not trusted.
SLACK = 4.0  # Picture pixels that the mesh may disagree by before the picture follows it.

# Flow follows the brows, eyes and nose, in a view at 0.4 of the picture's scale.
UPPER_FACE = Pose(0.4, 4.4 + 20j)
UPPER_FACE_SIZE, MARGIN, RIGID_HEIGHT = (60, 44), 9, 26


@dataclass
class _Lock:
    """What is known of the face being followed."""

    pose: Pose  # From the frame to the picture.
    mesh_view: Pose  # From the picture to the mesh's square.
    upper_face: Array  # At the last key frame.
    points: Array
    size: float
    key_time: float
    seen_time: float
    small_picture: Array | None = None  # The last frame's, grey and at half size.


class LandmarkTracker:
    """Follows the largest face. The picture's pose comes from the pixels, so the mesh's jitter stays out."""

    def __init__(self, key_interval: float = KEY_INTERVAL) -> None:
        self._key_interval = key_interval
        self._lock: _Lock | None = None
        self._across = 1 + 0j
        self._searched = self._looked_around = -math.inf
        self._mesh: Mesh | None = None
        self._to_depth: Pose | None = None

    def push(self, frame: Frame) -> Sighting | None:
        if self._lock and not 0 <= frame.time - self._lock.seen_time <= LONGEST_GAP:
            self._lock = None
        seen = (self._lock is not None and self._follow(frame, self._lock)) or self._search(frame)
        if not (lock := self._lock):
            return None
        picture = cut(frame.image, lock.pose, (PICTURE_WIDTH, PICTURE_HEIGHT))
        if seen:
            self._move_points(lock, picture)
            lock.seen_time = frame.time
        return Sighting(frame.time, picture, lock.pose.matrix, lock.points, seen, self._depth(frame, lock))

    def _follow(self, frame: Frame, lock: _Lock) -> bool:
        turn, shift, match = follow_region(
            lock.upper_face, _upper_face(frame, lock.pose), MARGIN, RIGID_HEIGHT
        )
        followed = match >= LEAST_MATCH
        if followed:
            drift = UPPER_FACE.then(Pose(turn, shift).inverse()).then(UPPER_FACE.inverse())
            lock.pose = lock.pose.then(drift)
            if frame.time - lock.key_time < self._key_interval:
                return True
        if frame.time - self._looked_around >= LOOK_AROUND_INTERVAL:
            self._looked_around = frame.time
            if larger := find_face(frame.image, [(NEAR, self._across)], lock.size / SAME_SIZE):
                self._lock_on(frame, larger)
                return True
        mesh = fit_mesh(frame.image, lock.pose.then(lock.mesh_view))
        if mesh.logit > 0 and not followed:
            mesh = fit_mesh(frame.image, mesh_view(mesh.face))
        if mesh.logit > 0:
            # A blink spoils the match, though the head is where it was.
            followed = followed or _distance(lock.pose, picture_pose(mesh.points[KEPT])) < SLACK
            self._lock_on(frame, mesh, lock.pose if followed else None)
        return mesh.logit > 0

    def _search(self, frame: Frame) -> bool:
        if np.ptp(frame.image[::8, ::8, 1]) < 8:  # A blank frame must not use up the thorough search.
            return False
        tries = [(NEAR, self._across)]
        if abs(frame.time - self._searched) >= SEARCH_INTERVAL:
            self._searched, tries = frame.time, list(searches(self._across))
        # While a gap is bridged, a smaller face is someone else's.
        mesh = find_face(frame.image, tries, SAME_SIZE * self._lock.size if self._lock else 0)
        if mesh:
            self._lock_on(frame, mesh)
            self._looked_around, self._searched, self._to_depth = frame.time, -math.inf, None
        return mesh is not None

    def _lock_on(self, frame: Frame, mesh: Mesh, flow_pose: Pose | None = None) -> None:
        points, face = mesh.points[KEPT], mesh.face
        pose = picture_pose(points)
        if flow_pose:
            apart = _distance(flow_pose, pose)
            pose = flow_pose.toward(pose, 1 - SLACK / max(apart, SLACK))
        view = pose.inverse().then(mesh_view(face))
        upper_face = _upper_face(frame, pose)
        self._lock = _Lock(pose, view, upper_face, pose.move(points), face.size, frame.time, frame.time)
        self._mesh, self._across = mesh, face.across

    @staticmethod
    def _move_points(lock: _Lock, picture: Array) -> None:
        small = cv2.resize(grey(picture), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if lock.small_picture is not None:
            lock.points = lock.points.copy()
            moving = lock.points[: ANCHORS.start]
            moving += 2 * follow_points(lock.small_picture, small, moving / 2)
        lock.small_picture = small

    def _depth(self, frame: Frame, lock: _Lock) -> Array | None:
        if frame.depth is None or self._mesh is None:
            return None
        if self._to_depth is None:
            self._to_depth = colour_to_depth(self._mesh, frame.image.shape[1], frame.depth)
        return cut_depth(frame.depth, self._to_depth.inverse().then(lock.pose))


def _upper_face(frame: Frame, pose: Pose) -> Array:
    return grey(cut(frame.image, pose.then(UPPER_FACE), UPPER_FACE_SIZE))


def _distance(first: Pose, second: Pose) -> float:
    """How far apart, at most, the two poses put the surroundings of the mouth."""
    change, mouth = first.inverse().then(second), complex(*MOUTH_CENTRE)
    return abs(change.at(mouth) - mouth) + abs(change.turn - 1) * PICTURE_WIDTH / 4
