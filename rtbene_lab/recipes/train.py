"""From data sets to a model file that the product loads."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from rtbene_lab.datasets import gazecapture
from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.heads import load_heads
from rtbene_lab.datasets.identities import Identities
from rtbene_lab.datasets.splits import Split
from rtbene_lab.datasets.terms import OPEN_SETS
from rtbene_lab.datasets.tiles import EyeSet
from rtbene_lab.export.model_files import export
from rtbene_lab.papers.gaze_estimator.localiser_recipe import LocaliserRecipe, load_outlines
from rtbene_lab.papers.gaze_estimator.screen_recipe import ScreenRecipe, as_given, clean, divide
from rtbene_lab.papers.rt_bene.mask_rcnn_recipe import RcnnRecipe, taught
from rtbene_lab.papers.rt_bene.recipe import RtBeneRecipe
from rtbene_lab.papers.rt_gene.recipe import RtGeneRecipe
from rtbene_lab.recipes import region_recipe
from rtbene_lab.recipes.blink_recipe import TAUGHT, BlinkRecipe
from rtbene_lab.recipes.descriptor_recipe import DescriptorRecipe
from rtbene_lab.recipes.gaze_recipe import MODEL_LABELLED, GazeRecipe
from rtbene_lab.recipes.head_recipe import HeadRecipe
from rtbene_lab.recipes.loop import Recipe, Run, Schedule, fit, record
from rtbene_lab.recipes.provenance import terms_from
from rtbene_lab.recipes.region_recipe import RegionRecipe, load_masks
from rtbene_lab.recipes.teaching import GazeTeacher, with_blink_teacher
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.geometry.paper_patches import GridPatch
from rtbene_ros.runtime.description import Patch
from rtbene_ros.runtime.eye_model import EyeModel, describe
from rtbene_ros.settings import RuntimeSettings
from rtbene_ros.weights import shipped

# Each model file, and the task that it serves. Its stem is the command that trains it.
_TASKS = {
    "head.tflite": "head",
    "blink.tflite": "blink",
    "rt-bene.safetensors": "blink",
    "gaze.tflite": "gaze",
    "rt-gene.safetensors": "gaze",
    "regions.tflite": "regions",
    "mask-rcnn.safetensors": "regions",
    "descriptor.tflite": "descriptor",
    "localiser.tflite": "localiser",
    "screen.tflite": "screen",
}


@dataclass(frozen=True)
class Training:
    """Each method trains one kind of network, and returns its model file, which states its terms.

    With `only_open` the data folder's restricted sets are left out, and any other source that is
    not open is refused.

    Example:
        catalogue = Catalogue(Path("data"), {"renders": Path("renders.npz")})
        Training(catalogue, Run(Path("runs/blink")), schedule={"epochs": 2}).blink()
    """

    catalogue: Catalogue
    run: Run
    without: Collection[str] = ()
    schedule: Mapping[str, Any] = field(default_factory=dict)  # replaces the recipe's values
    only_open: bool = False

    def head(self, peers: Path, turned: int) -> Path:
        """The compact head network. `peers` is the folder of its teachers."""
        if not self.catalogue.data:
            raise RtbeneError("there is nothing to train on; name the data folder")
        names, schedule = list(HeadRecipe.SHARES), self._checked(HeadRecipe.SCHEDULE)
        terms = terms_from(self.only_open, names)
        recipe = HeadRecipe(partial(load_heads, peers, self.catalogue.data), names, turned)
        options = {"sets": names, "turned": turned}
        return self._fit("head.tflite", recipe, recipe.PATCH, schedule, options, terms)

    def blink(self, teachers: Path | None = None, fold: int | None = None) -> Path:
        """The compact blink network. With a fold, its people are the held-out ones."""
        names, schedule = self._plan(BlinkRecipe.SHARES, BlinkRecipe.SCHEDULE)
        ensemble = self._model("blink", teachers) if teachers else None
        terms = self._terms(names, ensemble)

        def load(name: str, split: Split) -> EyeSet:
            eyes = self.catalogue.load(name, split, fold)
            is_taught = split == "train" and name in TAUGHT
            return with_blink_teacher(eyes, ensemble) if ensemble and is_taught else eyes

        recipe = BlinkRecipe(load, names, self._at_hand(BlinkRecipe.SCORED))
        options = {"sets": names, "teachers": teachers, "fold": fold}
        return self._fit("blink.tflite", recipe, recipe.PATCH, schedule, options, terms)

    def rt_bene(self, sets: list[str], backbone: str, no_fusion: bool = False) -> Path:
        """RT-BENE's blink network, on a backbone from timm."""
        schedule, terms = self._checked(RtBeneRecipe.SCHEDULE), self._terms(sets, backbone=backbone)
        eyes = EyeSet.joined([self.catalogue.load(name, "train").in_pairs() for name in sets])
        recipe = RtBeneRecipe(eyes, backbone, not no_fusion)
        options = {"sets": sets, "backbone": backbone, "no_fusion": no_fusion}
        return self._fit("rt-bene.safetensors", recipe, recipe.PATCH, schedule, options, terms)

    def gaze(
        self, teachers: Path | None = None, start: Path | None = None, beside: Path | None = None
    ) -> Path:
        """The compact gaze network. `teachers` is a folder of networks that label real eyes.

        `start` and `beside` are finished runs: one to go on from, and one to be averaged with.
        """
        earlier = [self._model("gaze", it / "gaze.tflite") for it in (start, beside) if it]
        recipe, schedule, terms = self._gaze_recipe(GazeRecipe, teachers, earlier)
        recipe.start, recipe.beside = start and Run(start), beside and Run(beside)
        options = {
            "sets": list(recipe.sets),
            "teachers": teachers,
            "start": start,
            "beside": beside,
        }
        return self._fit("gaze.tflite", recipe, recipe.PATCH, schedule, options, terms)

    def rt_gene(self, backbone: str, teachers: Path | None = None) -> Path:
        """RT-GENE's gaze network, on a backbone from timm."""
        recipe, schedule, terms = self._gaze_recipe(RtGeneRecipe, teachers, backbone=backbone)
        recipe.backbone = backbone
        options = {"sets": list(recipe.sets), "teachers": teachers, "backbone": backbone}
        return self._fit("rt-gene.safetensors", recipe, recipe.PATCH, schedule, options, terms)

    def regions(self) -> Path:
        """The compact segmentation network."""
        names, schedule = self._plan(region_recipe.SHARES, RegionRecipe.SCHEDULE)
        terms, options = self._terms(names), {"sets": names}
        recipe = RegionRecipe({name: load_masks(self.catalogue, name) for name in names})
        return self._fit("regions.tflite", recipe, region_recipe.PATCH, schedule, options, terms)

    def mask_rcnn(
        self, backbone: str, width: int, start: Path | None = None, teacher: Path | None = None
    ) -> Path:
        """RT-BENE's segmentation network. `teacher` draws the masks that a set lacks."""
        names, schedule = self._plan(region_recipe.SHARES, RcnnRecipe.SCHEDULE)
        model, patch = self._model("regions", teacher), region_recipe.PATCH
        terms = self._terms(names, model, backbone=backbone)
        sets = {name: load_masks(self.catalogue, name) for name in names}
        for name in sets.keys() & region_recipe.WITHOUT_MASKS:
            sets[name] = taught(sets[name], model)
        recipe = RcnnRecipe(sets, backbone, width, start)
        options: dict[str, object] = {"sets": names, "backbone": backbone, "width": width}
        options |= {"start": start, "teacher": teacher}
        return self._fit("mask-rcnn.safetensors", recipe, patch, schedule, options, terms)

    def descriptor(self, faces: Path) -> Path:
        """The face descriptor, on a file from `rtbene label-faces`, which reads only open sets."""
        schedule, terms = self._checked(DescriptorRecipe.SCHEDULE), self._terms([])
        recipe, options = DescriptorRecipe(Identities.read(faces)), {"faces": faces}
        return self._fit("descriptor.tflite", recipe, recipe.PATCH, schedule, options, terms)

    def localiser(self) -> Path:
        """GazeEstimator's eye localiser."""
        names, schedule = self._plan(LocaliserRecipe.SHARES, LocaliserRecipe.SCHEDULE)
        lids = self._model("regions", None)
        terms, options = self._terms(names, lids), {"sets": names}
        recipe = LocaliserRecipe({it: load_outlines(self.catalogue, it, lids.path) for it in names})
        return self._fit("localiser.tflite", recipe, recipe.PATCH, schedule, options, terms)

    def screen(
        self,
        recordings: list[Path],
        side: int,
        width: int,
        grid: int,
        decay_epochs: int,
        given_boxes: bool = False,
    ) -> Path:
        """GazeEstimator's network, on folders in GazeCapture's layout."""
        schedule = self._checked(ScreenRecipe.SCHEDULE)
        cleaner = None if given_boxes else self._model("localiser", None)
        terms = terms_from(self.only_open, networks=[cleaner], recordings=recordings)
        shots = [shot for folder in recordings for shot in gazecapture.shots(folder)]
        if cleaner:
            frames, _ = clean(shots, EyeLocaliser(RuntimeSettings(device="cpu"), str(cleaner.path)))
        else:
            frames = as_given(shots)
        patch = GridPatch(side, grid)
        recipe = ScreenRecipe(*divide(frames, False), patch, width, schedule.epochs / decay_epochs)
        options = {"recordings": recordings, "width": width, "decay_epochs": decay_epochs}
        options["given_boxes"] = given_boxes
        return self._fit("screen.tflite", recipe, patch, schedule, options, terms)

    def _gaze_recipe(
        self,
        kind: type[Any],
        teachers: Path | None,
        earlier: Iterable[EyeModel] = (),
        backbone: str = "",
    ) -> tuple[Any, Schedule, str]:
        if teachers and not self.catalogue.data:
            raise RtbeneError("--teachers label the eyes in the data folder; name one")
        names, schedule = self._plan(kind.SHARES, kind.SCHEDULE)
        if not teachers:  # only FairFace brings labels of its own
            names = [name for name in names if name not in MODEL_LABELLED or name == "fairface"]
        ensemble = self._model("gaze", teachers) if teachers else None
        terms = self._terms(names, ensemble, *earlier, backbone=backbone)
        teacher = ensemble and GazeTeacher(ensemble, self.catalogue.load("london", "train"))

        def load(name: str, split: Split) -> EyeSet:
            eyes = self.catalogue.load(name, split)
            if teacher and split == "train" and name in MODEL_LABELLED:
                return teacher.label(eyes, name)
            return eyes

        return kind(load, names, self._at_hand(kind.SCORED)), schedule, terms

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
        """A restricted set that the user has named stays, so that it is refused."""
        if self.only_open:
            names = [it for it in names if it in OPEN_SETS or it in self.catalogue.elsewhere]
        return list(filter(self.catalogue.path_of, names))

    def _terms(self, sets: list[str], *networks: EyeModel | None, backbone: str = "") -> str:
        """Of a network whose pictures the head network cuts."""
        return terms_from(self.only_open, sets, [self._model("head", None), *networks], backbone)

    def _checked(self, default: Schedule) -> Schedule:
        schedule = replace(default, **self.schedule)
        self.run.check(schedule)
        return schedule

    def _model(self, task: str, path: Path | None) -> EyeModel:
        file = path or shipped(task, self.only_open)
        return EyeModel(task, str(file), RuntimeSettings(device=self.run.device))

    def _fit(
        self,
        name: str,
        recipe: Recipe,
        patch: Patch,
        schedule: Schedule,
        options: Mapping[str, object],
        terms: str,
    ) -> Path:
        output = self.run.folder / name
        made_by = record(f"train {output.stem}", options, schedule, self.run)
        description = describe(_TASKS[name], patch, made_by, terms)
        return export(fit(recipe, schedule, self.run), description, output)
