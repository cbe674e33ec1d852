"""From a data folder to a model file that the product loads."""

from dataclasses import replace
from pathlib import Path

from rtbene_ros.errors import RtbeneError
from rtbene_ros.networks.eye_net import EyeNet
from rtbene_ros.networks.tflite_writer import to_tflite
from rtbene_ros.runtime.eye_model import describe
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.training.blink_recipe import BlinkRecipe
from rtbene_ros.training.datasets.renders import read_renders
from rtbene_ros.training.eye_recipe import load_eyes
from rtbene_ros.training.gaze_recipe import GazeRecipe
from rtbene_ros.training.loop import Run, fit
from rtbene_ros.training.splits import Split
from rtbene_ros.training.tiles import EyeSet

RECIPES: dict[str, type[BlinkRecipe | GazeRecipe]] = {"blink": BlinkRecipe, "gaze": GazeRecipe}


def train(
    task: str, data: Path, renders: Path | None, without: list[str], run: Run, **schedule: float
) -> Path:
    """Train and export one network. Keywords replace values of its recipe's `Schedule`."""
    recipe_class = RECIPES[task]
    if unknown := set(without) - recipe_class.MIXTURE.keys():
        raise RtbeneError(f"{task} trains on {', '.join(recipe_class.MIXTURE)}, not {min(unknown)}")
    if set(without) == recipe_class.MIXTURE.keys():
        raise RtbeneError("--without leaves nothing to train on")
    if not renders and "renders" not in without:
        raise RtbeneError("give --renders a file from `rtbene render`, or add --without renders")
    chosen = replace(recipe_class.SCHEDULE, **schedule)  # type: ignore[arg-type]
    run.check(chosen)

    def load(name: str, split: Split) -> EyeSet:
        return (
            read_renders(renders) if renders and name == "renders" else load_eyes(name, data, split)
        )

    network = fit(recipe_class(load, without), chosen, run)
    assert isinstance(network, EyeNet)
    output = run.folder / f"{task}.tflite"
    with written_whole(output) as part:
        part.write_bytes(to_tflite(network, describe(task, network.patch)))
    return output
