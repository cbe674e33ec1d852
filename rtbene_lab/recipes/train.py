"""From data sets to a model file that the product loads."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from torch import nn

from rtbene_lab.datasets import gazecapture
from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.splits import Split
from rtbene_lab.datasets.tiles import EyeSet
from rtbene_lab.export.tflite_writer import to_tflite
from rtbene_lab.papers.gaze_estimator.localiser_recipe import LocaliserRecipe, load_outlines
from rtbene_lab.papers.gaze_estimator.screen_recipe import ScreenRecipe, clean, divide
from rtbene_lab.papers.rt_bene.recipe import RtBeneRecipe
from rtbene_lab.recipes import region_recipe
from rtbene_lab.recipes.blink_recipe import TAUGHT, BlinkRecipe
from rtbene_lab.recipes.gaze_recipe import MODEL_LABELLED, GazeRecipe, RtGeneRecipe
from rtbene_lab.recipes.loop import Recipe, Run, Schedule, fit
from rtbene_lab.recipes.region_recipe import RcnnRecipe, RegionRecipe, load_masks
from rtbene_lab.recipes.teaching import GazeTeacher, with_blink_teacher
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.runtime.checkpoints import to_safetensors
from rtbene_ros.runtime.eye_model import EyeModel, describe
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.settings import RuntimeSettings


@dataclass(frozen=True)
class Training:
    """Each method trains one kind of network, and returns its model file."""

    catalogue: Catalogue
    run: Run
    without: Collection[str] = ()
    schedule: Mapping[str, Any] = field(default_factory=dict)  # replaces the recipe's values

    def blink(self, teachers: Path | None = None, fold: int | None = None) -> Path:
        names, schedule = self._plan(BlinkRecipe.SHARES, BlinkRecipe.SCHEDULE)
        ensemble = teachers and self._model("blink", teachers)

        def load(name: str, split: Split) -> EyeSet:
            eyes = self.catalogue.load(name, split, fold)
            taught = split == "train" and name in TAUGHT
            return with_blink_teacher(eyes, ensemble) if ensemble and taught else eyes

        recipe = BlinkRecipe(load, names, self._at_hand(BlinkRecipe.SCORED))
        return self._fit(recipe, schedule, "blink", recipe.PATCH, "blink.tflite")

    def rt_bene(self, sets: list[str], backbone: str, no_fusion: bool = False) -> Path:
        schedule = self._checked(RtBeneRecipe.SCHEDULE)
        eyes = EyeSet.joined([self.catalogue.load(name, "train").in_pairs() for name in sets])
        recipe = RtBeneRecipe(eyes, backbone, not no_fusion)
        return self._fit(recipe, schedule, "blink", recipe.PATCH, "rt-bene.safetensors")

    def gaze(self, teachers: Path | None = None) -> Path:
        recipe, schedule = self._gaze_recipe(GazeRecipe, teachers)
        return self._fit(recipe, schedule, "gaze", recipe.PATCH, "gaze.tflite")

    def rt_gene(self, backbone: str, teachers: Path | None = None) -> Path:
        recipe, schedule = self._gaze_recipe(RtGeneRecipe, teachers)
        recipe.backbone = backbone
        return self._fit(recipe, schedule, "gaze", recipe.PATCH, "rt-gene.safetensors")

    def regions(self) -> Path:
        names, schedule = self._plan(region_recipe.SHARES, RegionRecipe.SCHEDULE)
        recipe = RegionRecipe({name: load_masks(self.catalogue, name, None) for name in names})
        return self._fit(recipe, schedule, "regions", region_recipe.PATCH, "regions.tflite")

    def mask_rcnn(
        self, backbone: str, width: int, start: Path | None = None, teacher: Path | None = None
    ) -> Path:
        names, schedule = self._plan(region_recipe.SHARES, RcnnRecipe.SCHEDULE)
        model = self._model("regions", teacher)
        sets = {name: load_masks(self.catalogue, name, model) for name in names}
        recipe = RcnnRecipe(sets, backbone, width, start)
        return self._fit(recipe, schedule, "regions", region_recipe.PATCH, "mask-rcnn.safetensors")

    def localiser(self) -> Path:
        names, schedule = self._plan(LocaliserRecipe.SHARES, LocaliserRecipe.SCHEDULE)
        recipe = LocaliserRecipe({name: load_outlines(self.catalogue, name) for name in names})
        return self._fit(recipe, schedule, "localiser", recipe.PATCH, "localiser.tflite")

    def screen(
        self, recordings: list[Path], side: int, width: int, grid: int, decay_epochs: int
    ) -> Path:
        schedule = self._checked(ScreenRecipe.SCHEDULE)
        shots = [shot for folder in recordings for shot in gazecapture.shots(folder)]
        frames, _ = clean(shots, EyeLocaliser(RuntimeSettings(device="cpu")))
        patch = PatchSpec(side, side, 0.0, warped=False, grid=grid)
        recipe = ScreenRecipe(*divide(frames, False), patch, width, schedule.epochs / decay_epochs)
        return self._fit(recipe, schedule, "screen", patch, "screen.tflite")

    def _gaze_recipe(self, kind: type[Any], teachers: Path | None) -> tuple[Any, Schedule]:
        if teachers and not self.catalogue.data:
            raise RtbeneError("--teachers label the eyes in the data folder; name one")
        names, schedule = self._plan(kind.SHARES, kind.SCHEDULE)
        teacher = None
        if teachers:
            into_lens = self.catalogue.load("london", "train")
            teacher = GazeTeacher(self._model("gaze", teachers), into_lens)
        else:  # only FairFace brings labels of its own
            names = [name for name in names if name not in MODEL_LABELLED or name == "fairface"]

        def load(name: str, split: Split) -> EyeSet:
            eyes = self.catalogue.load(name, split)
            if teacher and split == "train" and name in MODEL_LABELLED:
                return teacher.label(eyes, use_own_labels=name == "fairface")
            return eyes

        return kind(load, names, self._at_hand(kind.SCORED)), schedule

    def _plan(self, sets: Collection[str], default: Schedule) -> tuple[list[str], Schedule]:
        """The sets to train on, and the schedule."""
        if unknown := set(self.without) - set(sets):
            raise RtbeneError(f"this trains on {', '.join(sets)}, not {min(unknown)}")
        wanted = [name for name in sets if name not in self.without]
        if self.catalogue.data and "renders" in wanted and not self.catalogue.path_of("renders"):
            raise RtbeneError(
                "give --renders a file from `rtbene render`, or add --without renders"
            )
        if not (names := self._at_hand(wanted)):
            raise RtbeneError("there is nothing to train on; name a data set")
        return names, self._checked(default)

    def _at_hand(self, names: Iterable[str]) -> list[str]:
        return list(filter(self.catalogue.path_of, names))

    def _checked(self, default: Schedule) -> Schedule:
        schedule = replace(default, **self.schedule)
        self.run.check(schedule)
        return schedule

    def _model(self, task: str, path: Path | None) -> EyeModel:
        return EyeModel(task, str(path or ""), RuntimeSettings(device=self.run.device))

    def _fit(
        self, recipe: Recipe, schedule: Schedule, task: str, patch: PatchSpec, name: str
    ) -> Path:
        network = fit(recipe, schedule, self.run)
        return export(network, describe(task, patch), self.run.folder / name)


def export(network: nn.Module, description: str, output: Path) -> Path:
    """The suffix chooses the format."""
    write = to_tflite if output.suffix == ".tflite" else to_safetensors
    content = write(network, description)
    with written_whole(output) as part:
        part.write_bytes(content)
    return output
