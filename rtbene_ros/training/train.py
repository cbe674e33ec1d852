"""From data sets to a model file that the product loads."""

from dataclasses import replace
from pathlib import Path

from torch import nn

from rtbene_ros.errors import RtbeneError
from rtbene_ros.networks.eye_net import EyeNet
from rtbene_ros.networks.tflite_writer import to_tflite
from rtbene_ros.runtime.eye_model import EyeModel, describe
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.settings import RuntimeSettings
from rtbene_ros.training.blink_recipe import BlinkRecipe
from rtbene_ros.training.datasets.catalogue import Catalogue
from rtbene_ros.training.eye_recipe import EyeRecipe
from rtbene_ros.training.gaze_recipe import MODEL_LABELLED, GazeRecipe, RtGeneRecipe
from rtbene_ros.training.loop import Run, fit
from rtbene_ros.training.splits import Split
from rtbene_ros.training.teaching import Teacher
from rtbene_ros.training.tiles import EyeSet

RECIPES: dict[str, tuple[str, type[EyeRecipe]]] = {
    "blink": ("blink", BlinkRecipe),
    "gaze": ("gaze", GazeRecipe),
    "rt-gene": ("gaze", RtGeneRecipe),
}


def train(
    name: str,
    catalogue: Catalogue,
    run: Run,
    without: list[str],
    teachers: Path | None = None,
    backbone: str | None = None,
    **schedule: float,
) -> Path:
    """Train and export one network. Keywords replace values of its recipe's `Schedule`."""
    task, recipe_class = RECIPES[name]
    if unknown := set(without) - recipe_class.SHARES.keys():
        raise RtbeneError(f"{name} trains on {', '.join(recipe_class.SHARES)}, not {min(unknown)}")
    if catalogue.data and not catalogue.renders and "renders" not in without:
        raise RtbeneError("give --renders a file from `rtbene render`, or add --without renders")
    if teachers and not catalogue.data:
        raise RtbeneError("--teachers label the eyes in the data folder; name one")
    if task == "gaze" and not teachers:  # only FairFace brings labels of its own
        without = [*without, *set(MODEL_LABELLED) - {"fairface"}]
    names = [
        name for name in recipe_class.SHARES if catalogue.path_of(name) and name not in without
    ]
    if not names:
        raise RtbeneError("there is nothing to train on; name a data set")
    chosen = replace(recipe_class.SCHEDULE, **schedule)  # type: ignore[arg-type]
    run.check(chosen)
    teacher = None
    if teachers:
        ensemble = EyeModel(task, str(teachers), RuntimeSettings(device=run.device))
        teacher = Teacher(ensemble, catalogue.load("london", "train"))

    def load(name: str, split: Split) -> EyeSet:
        eyes = catalogue.load(name, split)
        if teacher and split == "train" and name in MODEL_LABELLED:
            return teacher.label(eyes, use_own_labels=name == "fairface")
        return eyes

    recipe = recipe_class(load, names, list(filter(catalogue.path_of, recipe_class.SCORED)))
    if backbone and isinstance(recipe, RtGeneRecipe):
        recipe.backbone = backbone
    return export(fit(recipe, chosen, run), describe(task, recipe.PATCH), run.folder / name)


def export(network: nn.Module, description: str, stem: Path) -> Path:
    if isinstance(network, EyeNet):
        output, content = stem.with_suffix(".tflite"), to_tflite(network, description)
    else:
        from rtbene_ros.networks.checkpoints import to_safetensors

        output, content = stem.with_suffix(".safetensors"), to_safetensors(network, description)  # type: ignore[arg-type]
    with written_whole(output) as part:
        part.write_bytes(content)
    return output
