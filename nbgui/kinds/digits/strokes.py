"""Render pen strokes as images in MNIST's format."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.digits import IMAGE_SIZE, PIXEL_COUNT

STROKE_WIDTH = 2.4  # In pixels. With antialiasing, it matches MNIST's median stroke width.
SKELETON_STROKE_WIDTH = 2.0  # Ink that spreads narrows the loops of a skeleton, which a thinner stroke keeps open.
DIGIT_BOX_SIZE = 20  # MNIST fits each digit into a square with this side length.
MIN_EXTENT_TO_SCALE = 2.5  # In pixels. A smaller drawing is a dot and is not enlarged.
SUBPIXEL_COUNT = 8  # positions per pixel and axis at which a point is rendered

# Each stroke is an array of (x, y) points, in pixels of the 28×28 grid, with y pointing down.
type Strokes = Sequence[Array]

_PIXEL_CENTERS = np.arange(IMAGE_SIZE, dtype=np.float32) + 0.5


@dataclass(frozen=True, eq=False)
class Handwriting:
    """All or part of the strokes of a drawing or the skeletons of a photo."""

    components: Strokes  # pen strokes if `is_drawn`, else the skeleton points of each connected component
    is_drawn: bool

    @cached_property
    def image(self) -> Array:
        """All components rendered as one symbol, normalized as in MNIST."""
        if self.components and not self.is_drawn:
            return render_point_sets([np.concatenate(self.components)], False, center_by_mass=True).ravel()
        return _render_cached_strokes(*(stroke.astype(float).tobytes() for stroke in self.components))

    @property
    def bounding_box(self) -> Array:
        """The array [left, top, right, bottom]."""
        points = np.concatenate(self.components)
        return np.concatenate([points.min(axis=0), points.max(axis=0)])


def _compute_arc_lengths(stroke: Array) -> Array:
    return np.cumsum(np.hypot(*np.diff(stroke, axis=0, prepend=stroke[:1]).T))


def resample_stroke(stroke: Array, step: float) -> Array:
    """Return at least two points, evenly spaced along `stroke` and at most `step` apart."""
    arc_lengths = _compute_arc_lengths(stroke)
    positions = np.linspace(0, arc_lengths[-1], int(arc_lengths[-1] / step) + 2)
    return np.column_stack([np.interp(positions, arc_lengths, axis) for axis in stroke.T])


def quantize_points(points: Array, step: float) -> Array:
    """Round `points` to a grid with spacing `step`, and remove duplicates."""
    cells = np.unique(np.rint(points / step) @ [1, 1j])
    return np.column_stack([cells.real * step, cells.imag * step])


def _split_into_segments(strokes: Strokes) -> tuple[Array, Array]:
    starts, ends = [], []
    for stroke in strokes:
        # Drop points much closer than a pixel: they cost time and do not change the shape.
        _, indices = np.unique(_compute_arc_lengths(stroke) // 0.6, return_index=True)
        points = stroke[[*indices, -1]].astype(np.float32)
        starts.append(points[:-1])
        ends.append(points[1:])
    return np.concatenate(starts), np.concatenate(ends)


def _compute_intensities(squared_distances: Array, stroke_width: float = STROKE_WIDTH) -> Array:
    """Shade each pixel by its distance to the nearest primitive (axis 0), giving round, antialiased strokes."""
    distance = np.sqrt(squared_distances.min(axis=0))
    return np.rint(255 * np.clip(stroke_width / 2 + 0.5 - distance, 0, 1)).astype(np.uint8)


def _rasterize_segments(starts: Array, ends: Array) -> Array:
    x, y = starts.T[..., None, None]
    dx, dy = (ends - starts).T[..., None, None]
    offset_x, offset_y = _PIXEL_CENTERS - x, _PIXEL_CENTERS[:, None] - y
    squared_length = dx * dx + dy * dy + np.float32(1e-9)
    # The projection of each pixel onto each segment, from 0 at its start to 1 at its end.
    projection = np.clip(offset_x * (dx / squared_length) + offset_y * (dy / squared_length), 0, 1)
    return _compute_intensities((offset_x - projection * dx) ** 2 + (offset_y - projection * dy) ** 2)


def scale_to_digit_box(strokes: Strokes) -> list[Array]:
    """Scale and center `strokes` in MNIST's 20×20 box, keeping the aspect ratio."""
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    extent = (high - low).max()
    scale = (DIGIT_BOX_SIZE - STROKE_WIDTH) / extent if extent >= MIN_EXTENT_TO_SCALE else 1
    return [(stroke - (low + high) / 2) * scale + IMAGE_SIZE / 2 for stroke in strokes]


def _compute_centering_shift(image: Array) -> Array:
    """Return the (x, y) shift that moves the center of mass to the center of pixel (14, 14), as in MNIST."""
    center = np.array([image.sum(axis=0) @ _PIXEL_CENTERS, image.sum(axis=1) @ _PIXEL_CENTERS]) / image.sum()
    return (IMAGE_SIZE / 2 + 0.5 - center).astype(np.float32)


def render_strokes(strokes: Strokes, normalize: bool = True) -> Array:
    """Return 784 uint8 pixels. With `normalize`, scale the strokes into MNIST's box and center them by mass first."""
    if not strokes:
        return np.zeros(PIXEL_COUNT, np.uint8)
    if not normalize:
        return _rasterize_segments(*_split_into_segments(strokes)).ravel()
    starts, ends = _split_into_segments(scale_to_digit_box(strokes))
    shift = _compute_centering_shift(_rasterize_segments(starts, ends))
    return _rasterize_segments(starts + shift, ends + shift).ravel()


@lru_cache(maxsize=128)
def _render_cached_strokes(*strokes: bytes) -> Array:
    """Render serialized strokes; cached because every pen movement renders the unchanged symbols again."""
    image = render_strokes([np.frombuffer(stroke).reshape(-1, 2) for stroke in strokes])
    image.flags.writeable = False
    return image


@cache
def _get_stamps(stroke_width: float) -> Array:
    """Return the 4×4 pixels around a point, for each of its subpixel positions; shape (SUBPIXEL_COUNT², 16)."""
    offsets = np.arange(-1, 3) - (np.arange(SUBPIXEL_COUNT)[:, None] + 0.5) / SUBPIXEL_COUNT
    squared_distances = offsets[:, None, :, None] ** 2 + offsets[None, :, None, :] ** 2
    return _compute_intensities(squared_distances.reshape(1, -1, 16), stroke_width)


def _draw_points(points: Array, image_indices: Array, image_count: int, stamps: Array) -> Array:
    """Draw each of the (x, y) `points` into the image with its index. Return shape (image_count, 28, 28)."""
    subpixels = (np.clip(points - 0.5, 1, IMAGE_SIZE - 2.01) * SUBPIXEL_COUNT).astype(np.int32)
    (columns, rows), (subpixel_x, subpixel_y) = np.divmod(subpixels.T, SUBPIXEL_COUNT)
    stamp_offsets = (np.arange(-1, 3)[:, None] * IMAGE_SIZE + np.arange(-1, 3)).ravel()
    indices = (image_indices * PIXEL_COUNT + rows * IMAGE_SIZE + columns)[:, None] + stamp_offsets
    images = np.zeros(image_count * PIXEL_COUNT, np.uint8)
    np.maximum.at(images, indices.ravel(), stamps.take(subpixel_y * SUBPIXEL_COUNT + subpixel_x, axis=0).ravel())
    return images.reshape(-1, IMAGE_SIZE, IMAGE_SIZE)


def render_point_sets(point_sets: Sequence[Array], is_drawn: bool, center_by_mass: bool = False) -> Array:
    """Render each set of closely spaced points at a drawing's scale and stroke width; shape (set_count, 784).

    The edge features do not depend on the position, so centering, which doubles the time, is optional.
    """
    sizes = list(map(len, point_sets))
    points, starts = np.concatenate(point_sets), np.cumsum([0, *sizes[:-1]])
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    extents = (high - low).max(axis=1, keepdims=True)
    scales = np.where(extents >= MIN_EXTENT_TO_SCALE, (DIGIT_BOX_SIZE - STROKE_WIDTH) / extents.clip(1), 1)
    offsets = IMAGE_SIZE / 2 - (low + high) / 2 * scales
    points = points * scales.repeat(sizes, axis=0) + offsets.repeat(sizes, axis=0)
    image_indices = np.arange(len(sizes)).repeat(sizes)
    stamps = _get_stamps(STROKE_WIDTH if is_drawn else SKELETON_STROKE_WIDTH)
    images = _draw_points(points, image_indices, len(sizes), stamps)
    if center_by_mass:
        shifts = np.array([_compute_centering_shift(image) for image in images])
        images = _draw_points(points + shifts.repeat(sizes, axis=0), image_indices, len(sizes), stamps)
    return images.reshape(-1, PIXEL_COUNT)


def normalize_strokes(strokes: Strokes) -> list[Array]:
    """Return `strokes` in the coordinates of the normalized image."""
    strokes = scale_to_digit_box(strokes)
    shift = _compute_centering_shift(_rasterize_segments(*_split_into_segments(strokes)))
    return [stroke + shift for stroke in strokes]


def erase_within_radius(strokes: Strokes, center: Array, radius: float) -> list[Array]:
    """Remove the parts of `strokes` within `radius` of `center`, splitting strokes where needed."""
    remaining = []
    for stroke in strokes:
        points = resample_stroke(stroke, 1 / 4)
        inside = np.hypot(*(points - center).T) < radius
        if inside.any():
            runs = np.split(np.arange(len(points)), np.flatnonzero(np.diff(inside)) + 1)
            remaining += [points[run] for run in runs if not inside[run[0]]]
        else:
            remaining.append(stroke)
    return remaining
