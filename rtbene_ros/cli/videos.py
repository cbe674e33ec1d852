"""The annotated videos of `rtbene analyze`: one for the whole run, or one for each input."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rtbene_ros.arrays import Image
from rtbene_ros.io.writing import save_picture, video_writer
from rtbene_ros.runtime.files import partial_path

Show = Callable[[Image, float], None]


def copies_in(folder: Path, inputs: Sequence[tuple[Path, bool]]) -> list[Path]:
    """Where each input's annotated copy goes. The flag says whether the input is a picture.

    The copies keep the inputs' folders, from where those part.
    """
    paths = [Path(os.path.normpath(path.absolute())) for path, _ in inputs]
    root = os.path.commonpath([path.parent for path in paths])
    stems = Counter(path.with_suffix("") for path in set(paths))
    copies = []
    for path, (_, is_picture) in zip(paths, inputs, strict=True):
        name = path.stem if stems[path.with_suffix("")] == 1 else path.name
        suffix = ".jpg" if is_picture else ".mp4"
        copies.append(folder / path.relative_to(root).with_name(f"{name}.annotated{suffix}"))
    return copies


@contextmanager
def annotated_copy(path: Path) -> Iterator[Show]:
    """Yield a function that takes the frames. A video is named as partial until the block ends."""
    if path.suffix == ".jpg":
        yield lambda image, _time: save_picture(image, path)
        return
    partial = partial_path(path.resolve())
    with video_writer(partial) as video:
        yield video.write
    if video.frames:
        partial.replace(path.resolve())
