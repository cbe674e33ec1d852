"""The distribution of people, poses and light that the networks train on."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from .geometry import Floats, angles_deg, direction, facing
from .scene import Anatomy, Appearance, Lighting, Scene, Spectacles

MAX_HEAD_DEG = np.array([60.0, 40.0])  # yaw, pitch
HEAD_SPREAD_DEG = np.array([28.0, 17.0])
MAX_EYE_IN_HEAD_DEG = 35.0
NEAR_LENS_SHARE = 0.3
NEAR_LENS_SPREAD_DEG = 7.5
AWAY_SPREAD_DEG = np.array([38.0, 26.0])
SHUT_SHARE = 0.12
HALF_SHUT_SHARE = 0.08
BOWED_DEG = -5.0, 50.0
DOWN_IN_HEAD_DEG = 10.0, 45.0
SHUT_SHARE_WHEN_BOWED = 0.35
SPECTACLES_SHARE = 0.25
GLARING_SHARE = 0.3  # of the spectacles: a window or a screen fills much of the lens
SHAPE_MODES = 20
SAME_HEAD_SHARE = 0.5
MIRRORED = np.array([-1, 1, 1])

DARKEST_SKIN = np.array([0.085, 0.04, 0.024])
LIGHTEST_SKIN = np.array([0.68, 0.4, 0.29])
IRIS_COLOURS = np.array(
    [
        [0.018, 0.010, 0.007],  # near black
        [0.050, 0.022, 0.011],  # brown
        [0.110, 0.070, 0.030],  # hazel
        [0.090, 0.105, 0.070],  # green
        [0.120, 0.155, 0.190],  # blue
    ]
)
IRIS_SHARES = (0.42, 0.27, 0.1, 0.07, 0.14)


def random_scene(rng: Generator) -> Scene:
    """Draw a new person, pose and light."""
    head = _head(rng)
    appearance = _appearance(rng)
    return Scene(
        gaze=random_gaze(rng, head),
        head=head,
        closure=_closure(rng),
        anatomy=_anatomy(rng),
        appearance=appearance,
        lighting=_lighting(rng, appearance.skin_colour),
        spectacles=_spectacles(rng) if rng.random() < SPECTACLES_SHARE else None,
    )


def another_look(scene: Scene, rng: Generator) -> Scene:
    """The same person in the same light, a moment later."""
    head = scene.head if rng.random() < SAME_HEAD_SHARE else _head(rng)
    return replace(scene, gaze=random_gaze(rng, head), head=head, closure=_closure(rng))


def look_down(scene: Scene, rng: Generator) -> Scene:
    """The same person over a table, or seen from above: awake, or with the eyes shut."""
    head = direction(rng.normal(0, 20), -rng.uniform(*BOWED_DEG))
    in_head = direction(rng.normal(0, 10), -rng.uniform(*DOWN_IN_HEAD_DEG))
    closure = 1.0 if rng.random() < SHUT_SHARE_WHEN_BOWED else 0.0
    return replace(scene, head=head, gaze=facing(head) @ in_head, closure=closure)


def other_eye(scene: Scene, rng: Generator) -> Scene:
    """The person's right eye as a mirror shows it. Nobody's two eyes are quite alike."""
    body, light = scene.anatomy, scene.lighting
    return replace(
        scene,
        gaze=scene.gaze * MIRRORED,
        head=scene.head * MIRRORED,
        anatomy=replace(
            body,
            shape=body.shape + rng.normal(0, 0.25, SHAPE_MODES),
            eyeball_offset_mm=body.eyeball_offset_mm + rng.normal(0, 0.15, 3),
            upper_lid_deg=body.upper_lid_deg + rng.normal(0, 1),
        ),
        lighting=replace(
            light,
            key_direction=light.key_direction * MIRRORED,
            fill_direction=light.fill_direction * MIRRORED,
        ),
    )


def _head(rng: Generator) -> Floats:
    while True:
        angles = rng.normal(0, HEAD_SPREAD_DEG)
        if (np.abs(angles) <= MAX_HEAD_DEG).all():
            return direction(*angles)


def random_gaze(rng: Generator, head: Floats) -> Floats:
    """Draw in the camera's frame, so that only the eye's reach ties the gaze to the head."""
    to_head = facing(head).T
    near_lens_tries = 20 if rng.random() < NEAR_LENS_SHARE else 0
    while True:
        spread = NEAR_LENS_SPREAD_DEG if near_lens_tries > 0 else AWAY_SPREAD_DEG
        near_lens_tries -= 1
        gaze = direction(*rng.normal(0, spread, 2))
        if max(map(abs, angles_deg(to_head @ gaze))) <= MAX_EYE_IN_HEAD_DEG:
            return gaze


def _closure(rng: Generator) -> float:
    draw = rng.random()
    if draw < SHUT_SHARE:
        return min(rng.uniform(0.9, 1.2), 1.0)
    if draw < SHUT_SHARE + HALF_SHUT_SHARE:
        return rng.uniform(0.1, 0.9)
    return 0.0


def _anatomy(rng: Generator) -> Anatomy:
    epicanthus = rng.uniform(0.4, 1) if rng.random() < 0.3 else 0.0
    smile = rng.uniform(0.2, 1) if rng.random() < 0.3 else 0.0
    return Anatomy(
        shape=rng.normal(0, 0.9, SHAPE_MODES).clip(-2.2, 2.2),
        size=rng.uniform(0.93, 1.15),
        eyeball_offset_mm=rng.normal(0, [0.35, 0.3, 0.5]),
        iris_radius_mm=rng.uniform(5.4, 6.4),
        kappa_deg=(rng.normal(4, 1.5), rng.normal(-1.5, 1)),
        tilt_deg=rng.normal(4 * epicanthus, 2.5),
        hood=max(rng.uniform(-0.8, 1), epicanthus * rng.uniform(0.4, 1)),
        epicanthus=epicanthus,
        brow_drop_mm=rng.normal(1, 1.8),
        upper_lid_deg=rng.normal(0.5 - 4 * epicanthus - 2 * smile, 3.5),
        lower_lid_deg=rng.normal(11 * smile - 1, 2.2),
        lid_skew=rng.normal(-0.35, 0.45),
        upper_lid_gains=(rng.uniform(0.75, 1.2), rng.uniform(0.65, 1.1)),
        lower_lid_gain=rng.uniform(0.35, 0.7),
        corner_gain=rng.uniform(0.15, 0.55),
        lower_lid_blink_share=rng.uniform(0, 0.3),
        lash_length_mm=rng.uniform(4, 9),
        lash_lift_deg=rng.normal(-10 - 15 * epicanthus, 10),
        lash_curl_deg=rng.uniform(15, 75),
    )


def _tint(rng: Generator, spread: float) -> Floats:
    """Return a colour near white, mostly warmer or cooler."""
    warmth = rng.normal(0, spread)
    return np.exp(rng.normal([warmth, 0, -warmth], spread / 4))


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _appearance(rng: Generator) -> Appearance:
    fairness = rng.beta(1.4, 0.9)
    skin = DARKEST_SKIN * (LIGHTEST_SKIN / DARKEST_SKIN) ** fairness * _tint(rng, 0.08)
    made_up = rng.random() < 0.18
    socket_tint = _tint(rng, 0.05) * rng.uniform(0.4, 1.05)
    if made_up and rng.random() < 0.6:
        socket_tint = _tint(rng, 0.25) * rng.uniform(0.25, 1.1)
    hair = 0.012 if rng.random() < 0.7 else _log_uniform(rng, 0.02, 0.25) * fairness
    iris = IRIS_COLOURS[rng.choice(len(IRIS_COLOURS), p=IRIS_SHARES)]
    return Appearance(
        skin_choice=rng.random(),
        iris_choice=rng.random(),
        lash_choice=rng.random(),
        noise_offset=rng.random(2),
        skin_colour=skin,
        skin_contrast=rng.uniform(0.5, 1.3),
        skin_gloss=_log_uniform(rng, 0.01, 0.14),
        socket_tint=socket_tint,
        lash_line=(0.98, rng.uniform(0.2, 0.95))
        if made_up
        else (rng.uniform(0.7, 0.98), rng.uniform(0, 0.45)),
        lash_line_rings=rng.uniform(2, 3.2) if made_up else rng.uniform(1.7, 2.5),
        lash_density=(rng.uniform(0.9, 3.2) + made_up, rng.uniform(0.1, 0.9) + 0.5 * made_up),
        hair_colour=hair * np.array([1.3, 0.9, 0.65]),
        brow=(
            max(rng.uniform(-0.3, 0.95), 0.0),
            rng.uniform(13, 21),
            rng.uniform(2, 4.5),
            rng.uniform(0.002, 0.014),
        ),
        hairline_mm=(rng.uniform(-20, -8) if rng.random() < 0.08 else -99.0, rng.uniform(8, 55)),
        sclera_colour=(
            (0.13 + 0.75 * skin[1])
            * _log_uniform(rng, 0.35, 1.9)
            * _tint(rng, 0.06)
            * [1.2, 1, 0.88]
        ),
        veins=rng.uniform(0.1, 0.8),
        iris_colour=iris * _log_uniform(rng, 0.45, 1.3) * _tint(rng, 0.1),
        limbal_ring=rng.uniform(0.1, 0.7),
        pupil_share=rng.uniform(0.2, 0.55),
        backdrop=255 * (rng.random() * _tint(rng, 0.15) + rng.normal(0, 0.15, (3, 5, 1))),
    )


def _lighting(rng: Generator, skin_colour: Floats) -> Lighting:
    key, fill, ambient = rng.dirichlet([2.0, 0.8, 1.3]) + np.array([0, 0, 0.06])
    # Like a camera, make up for much of the skin's darkness.
    white = _tint(rng, 0.1) * rng.uniform(0.5, 0.95) / skin_colour[1] ** 0.45
    return Lighting(
        key_direction=direction(rng.normal(0, 45), np.clip(rng.normal(25, 30), -50, 80)),
        key_colour=1.2 * key * white * _tint(rng, 0.08),
        key_softness=rng.random(),
        fill_direction=direction(rng.normal(0, 35), np.clip(rng.normal(0, 22), -60, 60)),
        fill_colour=fill * white * _tint(rng, 0.12),
        ambient_colour=ambient * white,
        occlusion=rng.uniform(0.4, 2.0),
        lid_shadow=(rng.uniform(0.5, 0.92), rng.uniform(0.9, 3.2)),
        glints=(max(rng.uniform(-1, 2.5), 0.0), max(rng.uniform(-1.5, 2), 0.0)),
        glint_size=_log_uniform(rng, 0.09, 0.28),
        corneal_haze=_log_uniform(rng, 0.005, 0.1),
    )


def _spectacles(rng: Generator) -> Spectacles:
    top_mm = _log_uniform(rng, 0.8, 5.5)
    dark, glaring = rng.random() < 0.65, rng.random() < GLARING_SHARE
    return Spectacles(
        lens_offset_mm=rng.uniform([0, 0, -5], [4, 8, -1]),
        lens_half_size_mm=(rng.uniform(23, 27), rng.uniform(13, 21)),
        lens_squareness=rng.uniform(2.1, 4.5),
        rim_mm=(top_mm, top_mm * rng.uniform(0.6, 1) if rng.random() < 0.75 else 0.35),
        frame_colour=_tint(rng, 0.35) * (0.015 if dark else _log_uniform(rng, 0.04, 0.6)),
        lens_opacity=_log_uniform(rng, 0.02, 0.3),
        reflection_colour=_log_uniform(rng, 0.1, 0.9) * np.exp(rng.normal(0, 0.2, 3)),
        reflection_threshold=rng.uniform(0.25, 0.5) if glaring else rng.uniform(0.5, 1),
    )
