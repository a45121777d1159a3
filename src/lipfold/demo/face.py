"""Draws a face. Lengths are in eye-corner distances, from the point between the eyes, with y downward."""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.demo.visemes import Shape

Colour: TypeAlias = tuple[int, int, int]


class Look(NamedTuple):
    skin: Colour
    lips: Colour
    hair: Colour
    iris: Colour
    shirt: Colour
    wall: Colour
    hair_length: float
    mouth_width: float
    lip_fullness: float


def _look(colours: str, hair_length: float, mouth_width: float, lip_fullness: float) -> Look:
    palette = [tuple(bytes.fromhex(code)) for code in colours.split()]
    return Look._make([*palette, hair_length, mouth_width, lip_fullness])


LOOKS = (
    _look("eec0a0 c86868 543428 54745c 3a7c86 dee8e6", 1.15, 0.29, 1.0),
    _look("a67252 844242 221c1e 3e281e e2aa48 d6e0ee", 0.1, 0.31, 1.2),
    _look("f4d0ba cc7a7c c4c4ca 5c80a8 7c609c d0e2ea", 0.55, 0.28, 0.85),
    _look("d6a67a b05c56 282024 4a3222 be584c e0ead8", 1.5, 0.27, 1.1),
    _look("f0c6ac c27068 a45830 68784c 425884 e8e2e8", 0.0, 0.30, 0.9),
    _look("845a44 70383c 1c181a 30201a 5c9468 eee6dc", 0.8, 0.30, 1.25),
)

CORNER = np.array([-1.6, -1.5])  # The canvas's top left.
EXTENT = np.array([3.2, 3.7])
MOUTH_HEIGHT = 0.76
EYES = (-0.345, 0.345)
DARK: Colour = (52, 32, 32)
WHITE: Colour = (248, 245, 238)
MOUTH_OVERSAMPLING = 3


def lip_contours(look: Look, shape: Shape, n_points: int = 20) -> tuple[Array, Array]:
    """The outer and inner contours, each (n_points, 2), from the left corner along the upper lip."""
    angle = np.linspace(0, 2 * np.pi, n_points, endpoint=False)
    across, upper = -np.cos(angle), angle < np.pi
    arch = np.abs(np.sin(angle)) ** (1.7 - 0.8 * shape.rounding)
    half_width = look.mouth_width * (1 + 0.17 * shape.width - 0.1 * shape.rounding)
    smile = 0.035 * (1 - shape.rounding) * across**2
    middle = MOUTH_HEIGHT + 0.045 * shape.jaw - smile
    gap = (0.004 + 0.19 * shape.opening) * np.where(upper, -0.38, 0.62)
    cupids_bow = 1 - 0.25 * np.exp(-((across / 0.16) ** 2))
    thickness = look.lip_fullness * (1 + 0.25 * shape.rounding) * np.where(upper, -0.066 * cupids_bow, 0.088)
    inner = np.column_stack([across * half_width * (0.93 - 0.25 * shape.rounding), middle + gap * arch])
    outer = np.column_stack([across * half_width, middle + (gap + thickness) * arch**0.85])
    return outer, inner


class Portrait:
    """One face on a canvas with `unit` pixels to an eye-corner distance."""

    def __init__(self, look: Look, unit: float) -> None:
        self.look, self.unit = look, unit
        self._eyes_open, self._eyes_shut = (self._paint(blinking) for blinking in (False, True))
        self._lower_face = self._region((-0.9, 0.35), (0.9, 1.75))
        self._mouth = self._region((-0.42, 0.56), (0.42, 1.08))
        self._rows, self._columns = np.mgrid[self._lower_face].astype(np.float32)
        x, y = self._columns / unit + CORNER[0], self._rows / unit + CORNER[1]
        drop = np.interp(y, (0.6, 0.95, 1.42, 1.75), (0, 1, 1, 0)) * np.cos(x * np.pi / 1.8) ** 2
        stretch = x * np.exp(-((x / 0.42) ** 2) - ((y - MOUTH_HEIGHT) / 0.2) ** 2)
        self._jaw_drop = (0.11 * unit * drop).astype(np.float32)
        self._cheek_stretch = (0.14 * unit * stretch).astype(np.float32)

    def to_pixels(self, points: Array) -> Array:
        return (points - CORNER) * self.unit

    def draw(self, shape: Shape, *, blinking: bool = False) -> Array:
        still = self._eyes_shut if blinking else self._eyes_open
        canvas = still.copy()
        columns = self._columns - np.float32(shape.width) * self._cheek_stretch
        rows = self._rows - np.float32(shape.jaw) * self._jaw_drop
        canvas[self._lower_face] = cv2.remap(still, columns, rows, cv2.INTER_LINEAR)
        canvas[self._mouth] = self._with_mouth(canvas[self._mouth], shape)
        return canvas

    def _region(self, top_left: tuple[float, float], bottom_right: tuple[float, float]) -> tuple[slice, ...]:
        (left, top), (right, bottom) = self.to_pixels(np.array([top_left, bottom_right])).astype(int)
        return slice(top, bottom), slice(left, right)

    def _with_mouth(self, skin: Array, shape: Shape) -> Array:
        large = cv2.resize(skin, None, fx=MOUTH_OVERSAMPLING, fy=MOUTH_OVERSAMPLING, interpolation=0)
        origin = np.array([self._mouth[1].start, self._mouth[0].start]) - 0.5

        def fill(points: Array, colour: Colour) -> None:
            _fill(large, (self.to_pixels(points) - origin) * MOUTH_OVERSAMPLING - 0.5, colour)

        outer, inner = lip_contours(self.look, shape, 40)
        roof, floor = inner[:21], np.roll(inner[::-1], 1, axis=0)[:21]  # Both from left to right.
        gap = floor[:, 1] - roof[:, 1]
        fill(outer, self.look.lips)
        fill(np.vstack([outer[:21], roof[::-1]]), _tint(self.look.lips, 0.88))
        fill(_oval(0, (floor[10, 1] + outer[30, 1]) / 2, 0.08, 0.01), _tint(self.look.lips, 1.08))
        fill(inner, (70, 26, 34))
        hump = np.sin(np.linspace(0, np.pi, len(gap)))
        for edge, height, colour in (
            (floor, -(0.15 + 0.6 * shape.tongue) * gap * hump**4, (196, 92, 102)),
            (floor, -np.minimum(0.022 * shape.teeth * (1 - shape.tongue), 0.3 * gap), _tint(WHITE, 0.85)),
            (roof, np.minimum(0.055 * shape.teeth, 0.7 * gap), WHITE),
        ):
            if abs(height[10]) > 0.014:
                fill(np.vstack([edge[4:-4], (edge + np.outer(height, (0, 1)))[-5:3:-1]]), colour)
        return cv2.resize(large, skin.shape[1::-1], interpolation=cv2.INTER_AREA)

    def _paint(self, blinking: bool) -> Array:
        """Everything but the mouth, painted at twice the size for smooth edges."""
        width, height = (EXTENT * self.unit).astype(int)
        canvas = np.full((2 * height, 2 * width, 3), self.look.wall, np.uint8)
        for stroke in (
            *_head(self.look),
            *_nose(self.look),
            *_eyes(self.look, blinking),
            *_fringe(self.look),
        ):
            mask = np.zeros(canvas.shape[:2], np.uint8)
            _fill(mask, 2 * self.to_pixels(stroke.outline) + 0.5, (255, 255, 255))
            blur = 2 * int(2 * self.unit * stroke.blur) + 1
            left, top, across, down = cv2.boundingRect(mask)
            near = np.s_[max(top - blur, 0) : top + down + blur, max(left - blur, 0) : left + across + blur]
            soft = cv2.blur(cv2.blur(mask[near], (blur, blur)), (blur, blur))
            cover = soft * np.float32(stroke.opacity / 255)
            paint = np.full_like(canvas[near], stroke.colour)
            canvas[near] = cv2.blendLinear(paint, canvas[near], cover, 1 - cover)
        picture = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
        # Mottled skin gives optical flow something to hold.
        mottle = np.random.default_rng(self.look.skin).standard_normal((130, 112), dtype=np.float32)
        is_skin = np.abs(picture - np.array(self.look.skin)).max(axis=2) < 36
        grain = 1 + 0.014 * is_skin * cv2.resize(mottle, (width, height), interpolation=cv2.INTER_CUBIC)
        return np.clip(picture * grain[..., None], 0, 255).round().astype(np.uint8)


@lru_cache(maxsize=8)
def portrait(identity: int, unit: float) -> Portrait:
    return Portrait(LOOKS[identity % len(LOOKS)], unit)


class Stroke(NamedTuple):
    outline: Array
    colour: Colour
    blur: float = 0.0
    opacity: float = 1.0


def _head(look: Look) -> list[Stroke]:
    shade = _tint(look.skin, 0.84)
    face = _oval(0, 0.12, 0.77, 1.15, squareness=0.85)
    face[:, 0] *= 1 - 0.24 * np.clip(face[:, 1] - 0.3, 0, None) ** 2
    hair = _oval(0, (look.hair_length - 1.15) / 2, 0.93, (look.hair_length + 1.4) / 2, squareness=0.75)
    return [
        Stroke(hair, _tint(look.hair, 0.85)),
        Stroke(_oval(0, 2.5, 1.5, 1.0, squareness=0.7), look.shirt),
        Stroke(_oval(0, 1.3, 0.46, 0.56, squareness=0.7), _tint(look.skin, 0.88)),
        Stroke(_oval(0, 1.2, 0.36, 0.2), _tint(look.skin, 0.7), 0.04, 0.7),
        *(Stroke(_oval(side * 0.78, 0.2, 0.1, 0.2), _tint(look.skin, 0.92)) for side in (-1, 1)),
        Stroke(face, _tint(look.skin, 0.93)),
        Stroke(face * (0.82, 0.9), look.skin, 0.06),
        *(Stroke(_oval(1.25 * x, 0.42, 0.16, 0.11), look.lips, 0.07, 0.25) for x in EYES),
        *(Stroke(_oval(x, -0.04, 0.19, 0.1), shade, 0.04, 0.6) for x in EYES),
        Stroke(_oval(0, 0.96, 0.13, 0.025), shade, 0.025, 0.7),
    ]


def _nose(look: Look) -> list[Stroke]:
    shade = _tint(look.skin, 0.8)
    return [
        *(Stroke(_oval(side * 0.085, 0.22, 0.025, 0.2), shade, 0.025, 0.5) for side in (-1, 1)),
        Stroke(_oval(0, 0.46, 0.165, 0.075), shade, 0.012),
        Stroke(_oval(0, 0.415, 0.125, 0.07), look.skin, 0.012),
        Stroke(_oval(0, 0.39, 0.04, 0.04), _tint(look.skin, 1.08), 0.02),
        *(
            Stroke(_oval(side * 0.075, 0.485, 0.036, 0.018), _tint(look.skin, 0.45), 0.005)
            for side in (-1, 1)
        ),
    ]


def _eyes(look: Look, blinking: bool) -> list[Stroke]:
    strokes = []
    for x in EYES:
        strokes.append(Stroke(_crescent(1.04 * x, -0.19, 0.19, -0.085, -0.035), _tint(look.hair, 0.8), 0.005))
        if blinking:
            strokes.append(Stroke(_crescent(x, 0, 0.155, 0.02, 0.045), DARK))
            continue
        strokes += [
            Stroke(_crescent(x, 0, 0.155, -0.075, 0.06), WHITE),
            Stroke(_oval(x, -0.008, 0.064, 0.064), look.iris),
            Stroke(_oval(x, -0.008, 0.032, 0.032), (22, 18, 20)),
            Stroke(_oval(x + 0.022, -0.03, 0.013, 0.013), WHITE),
            Stroke(_crescent(x, 0, 0.168, -0.088, -0.066), DARK),
        ]
    return strokes


def _fringe(look: Look) -> list[Stroke]:
    crown = _oval(0, -0.1, 0.86, 1.12, squareness=0.8)[32:]
    x = np.linspace(0.8, -0.8, 65)
    from_parting = np.where(x > 0.25, (x - 0.25) / 0.55, (0.25 - x) / 1.05)
    hairline = -0.8 + 0.4 * from_parting**0.8 + 0.36 * from_parting**8
    return [
        Stroke(np.vstack([crown, np.column_stack([x, hairline])]), look.hair),
        Stroke(_crescent(-0.15, -0.85, 0.45, -0.2, -0.1), _tint(look.hair, 1.35), 0.04, 0.6),
    ]


def _oval(x: float, y: float, half_width: float, half_height: float, squareness: float = 1.0) -> Array:
    angle = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    circle = np.column_stack([np.cos(angle), np.sin(angle)])
    return np.sign(circle) * np.abs(circle) ** squareness * (half_width, half_height) + (x, y)


def _crescent(x: float, y: float, half_width: float, top: float, bottom: float) -> Array:
    """The area between two arcs with the same ends, whose middles lie `top` and `bottom` below `y`."""
    across = np.linspace(-1, 1, 24)
    arcs = [np.column_stack([x + half_width * across, y + sag * (1 - across**2)]) for sag in (top, bottom)]
    return np.vstack([arcs[0], arcs[1][::-1]])


def _tint(colour: Colour, gain: float) -> Colour:
    red, green, blue = (min(int(channel * gain), 255) for channel in colour)
    return red, green, blue


def _fill(image: Array, outline: Array, colour: Colour) -> None:
    cv2.fillPoly(image, [(outline * 16).round().astype(np.int32)], colour, shift=4)
