"""Everything that decides one picture.

Lengths are in the head's frame, whose origin is the eyeball's centre: x toward the temple, y down,
z into the head. Colours are linear RGB. The fields of `Appearance`, `Lighting` and `Spectacles`
reach the shaders as uniforms of the same names.
"""

from dataclasses import dataclass

from .geometry import Floats


@dataclass(frozen=True)
class Anatomy:
    """The shape of one person's eye region and how it moves."""

    shape: Floats  # weights of the morphable model's modes, in standard deviations
    size: float  # scale of the whole region
    eyeball_offset_mm: Floats
    iris_radius_mm: float
    kappa_deg: tuple[float, float]  # line of sight from the optical axis: to the nose, up
    tilt_deg: float  # positive lifts the outer corner
    hood: float  # 0..1, skin that hangs over the upper lid
    epicanthus: float  # 0..1, a fold over the inner corner in a shallow socket
    brow_drop_mm: float
    upper_lid_deg: float  # lift of each lid from the model's, about the eyeball's centre
    lower_lid_deg: float
    lid_skew: float  # positive moves the top of the upper lid's arch toward the temple
    upper_lid_gains: tuple[float, float]  # share of a downward and an upward look that it follows
    lower_lid_gain: float
    corner_gain: float  # share of a vertical look that the whole opening follows, corners too
    lower_lid_blink_share: float  # how much of a blink the lower lid does
    lash_length_mm: float
    lash_lift_deg: float  # of the upper lashes at their roots
    lash_curl_deg: float


@dataclass(frozen=True)
class Appearance:
    """Colours and textures. A `*_choice` in 0..1 picks one of the model's textures."""

    skin_choice: float
    iris_choice: float
    lash_choice: float
    noise_offset: Floats
    skin_colour: Floats
    skin_contrast: float  # exponent on the scanned detail
    skin_gloss: float
    socket_tint: Floats  # dark circles or eye shadow, as a factor on the skin's colour
    lash_line: tuple[float, float]  # darkness along the upper and the lower lid, 0..1
    lash_line_rings: float  # its width; eyeliner is wide
    lash_density: tuple[float, float]  # upper, lower
    hair_colour: Floats
    brow: tuple[float, float, float, float]  # darkness, height mm, half width mm, arch 1/mm
    hairline_mm: tuple[float, float]  # hair covers the skin above this y and behind this z
    sclera_colour: Floats
    veins: float
    iris_colour: Floats
    limbal_ring: float
    pupil_share: float  # of the iris's radius
    backdrop: Floats  # a small grid of BGR grey levels, stretched over the picture


@dataclass(frozen=True)
class Lighting:
    """Two lamps, of which the key casts shadows, and ambient light; in the camera's frame."""

    key_direction: Floats  # toward the lamp
    key_colour: Floats
    key_softness: float  # 0..1
    fill_direction: Floats
    fill_colour: Floats
    ambient_colour: Floats
    occlusion: float  # how strongly hollows darken
    lid_shadow: tuple[float, float]  # darkness 0..1 and reach in mm on the eyeball
    glints: tuple[float, float]  # brightness of each lamp's image in the cornea
    glint_size: float
    corneal_haze: float  # brightness of the mirrored room


@dataclass(frozen=True)
class Spectacles:
    """A frame with flat lenses."""

    lens_offset_mm: Floats  # of its centre: x and y from the eyeball's, z from the brow
    lens_half_size_mm: tuple[float, float]
    lens_squareness: float  # exponent of the outline; 2 is an ellipse
    rim_mm: tuple[float, float]  # width at the top and at the bottom
    frame_colour: Floats
    lens_opacity: float
    reflection_colour: Floats
    reflection_threshold: float  # 0..1; the higher, the less of the lens reflects


@dataclass(frozen=True)
class Scene:
    """A person's left eye in front of a camera that is aimed at it."""

    gaze: Floats  # unit line of sight in the camera's frame; into the lens is (0, 0, -1)
    head: Floats  # unit direction in which the head points, likewise
    closure: float  # 0 at rest, 1 shut
    anatomy: Anatomy
    appearance: Appearance
    lighting: Lighting
    spectacles: Spectacles | None
