"""Every shipped file from the data, in order.

Each step is an `rtbene` command whose only networks of ours are those of the steps before it.
"""

import logging
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rtbene_lab.recipes.loop import Run, claim
from rtbene_ros import weights
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.weights import RESEARCH_FOLDER

_log = logging.getLogger("rtbene_ros.rebuild")
_TRIAL_SCHEDULE = "--epochs 1 --steps 4 --batch-size 16"
_SCREEN = "--side 64 --width 12 --batch-size 64 --learning-rate 0.01 --decay-epochs 22"


@dataclass(frozen=True)
class Rebuild:
    """Fills `weights/` in the run's folder. Run again, it goes on from where it stopped.

    A `trial` goes through every step with a few renders and batches, and gives useless networks.
    With `only_open` it leaves out the research networks, and reads no restricted set.
    """

    data: Path
    peers: Path  # the teachers' folder
    run: Run
    trial: bool = False
    only_open: bool = False

    @property
    def weights(self) -> Path:
        """The folder that takes the place of `rtbene_ros/weights`."""
        return self.run.folder / "weights"

    def make(self, only: Collection[str] = ()) -> Path:
        """Do each step whose result is not yet there, or `only` some parts. Returns `weights`."""
        parts: dict[str, Callable[[], None]] = {
            "head": self._head,
            "blink": partial(self._on_eyes, "blink", self.weights, "--open"),
            "gaze": self._gaze,
            "descriptor": self._descriptor,
            "regions": partial(self._on_eyes, "regions", self.weights, "--open"),
            "localiser": partial(self._localiser, self.weights, "--open"),
            "screen": self._screen,
        }
        if not self.only_open:
            research = self.weights / RESEARCH_FOLDER
            parts |= {
                "research-blink": partial(self._on_eyes, "blink", research),
                "research-gaze": self._research_gaze,
                "research-regions": partial(self._on_eyes, "regions", research),
                "research-localiser": partial(self._localiser, research),
            }
        if unknown := set(only) - parts.keys():
            raise RtbeneError(f"this rebuilds {', '.join(parts)}, not {min(unknown)}")
        claim(self.run.folder / "rebuild.txt", {"trial": self.trial, "bfloat16": self.run.bfloat16})
        for name, part in parts.items():
            if name in only or not only:
                part()
        return self.weights

    def _head(self) -> None:
        self._write(self.weights / "head_template.csv", "train", "head-template", self.data)
        result, options = self.weights / "head.tflite", (self.data, "--peers", self.peers, "--open")
        if self.trial:  # its own finds no faces for the later steps, so they get the shipped one
            self._train("head", self.run.folder / result.name, *options, "--turned", 24)
            shutil.copyfile(weights.WEIGHTS / result.name, result)
        else:
            self._train("head", result, *options)

    def _on_eyes(self, network: str, folder: Path, *options: str) -> None:
        self._train(network, folder / f"{network}.tflite", *self._eyes(), *options)

    def _gaze(self) -> None:
        first, options = self.run.folder / "first.tflite", (*self._eyes(), "--open")
        self._train("gaze", first, *options)
        second = "--beside", self._run_of(first).folder, "--seed", 1, "--epochs", 3
        self._train("gaze", self.weights / "gaze.tflite", *options, *second)

    def _descriptor(self) -> None:
        faces = self.run.folder / "faces.npz"
        labelling = ["--peers", self.peers, *self._count(None, trial=60)]
        self._write(faces, "label-faces", self.data, *labelling, *self._precision)
        self._train("descriptor", self.weights / "descriptor.tflite", "--faces", faces, "--open")

    def _localiser(self, folder: Path, *options: str) -> None:
        self._train("localiser", folder / "localiser.tflite", self.data, *options)

    def _screen(self) -> None:
        rendered, real = self.run.folder / "screens", self.run.folder / "real_screens"
        self._write(rendered, "render-screens", self.data, *self._count(3500, trial=8))
        self._write(real, "render-screens", self.data, "--real-eyes", *self._count(None, trial=8))
        options = ["--recordings", rendered, real, *_SCREEN.split(), "--open"]
        if self.trial:  # its localiser finds no eyes
            options.append("--given-boxes")
        self._train("screen", self.weights / "screen.tflite", *options)

    def _research_gaze(self) -> None:
        first, tuned = self.run.folder / "first.tflite", self.run.folder / "tuned.tflite"
        tuning = "--teachers", first, "--start", self._run_of(first).folder
        self._train("gaze", tuned, *self._eyes(), *tuning, "--epochs", 8, "--learning-rate", 0.001)
        second = "--teachers", tuned, "--beside", self._run_of(tuned).folder, "--seed", 1
        self._train("gaze", self.weights / RESEARCH_FOLDER / "gaze.tflite", *self._eyes(), *second)

    def _eyes(self) -> tuple[object, ...]:
        """The arguments that name the sets of eyes, once the renders are there."""
        renders = self.run.folder / "renders.npz"
        self._write(renders, "render", self.data / "eye_model", *self._count(160_000, trial=200))
        return self.data, "--renders", renders, "--cache", self.run.folder / "eyes"

    @property
    def _precision(self) -> list[str]:
        return ["--bfloat16"] if self.run.bfloat16 else []

    def _run_of(self, result: Path) -> Run:
        name = f"{RESEARCH_FOLDER}-" * (result.parent.name == RESEARCH_FOLDER) + result.stem
        return Run(self.run.folder / "runs" / name)

    def _count(self, whole: int | None, trial: int) -> list[str]:
        count = trial if self.trial else whole
        return ["--count", str(count)] if count else []

    def _write(self, result: Path, *command: object) -> None:
        """A command that writes a file or a folder, which gets its name only when it is whole."""
        if result.exists():
            return
        unfinished = self.run.folder / f"unfinished-{result.stem}"
        shutil.rmtree(unfinished, ignore_errors=True)
        self._rtbene(*command, "--output", unfinished / result.name)
        result.parent.mkdir(exist_ok=True)
        (unfinished / result.name).rename(result)
        unfinished.rmdir()

    def _train(self, network: str, result: Path, *options: object) -> None:
        if result.exists():
            return
        run = self._run_of(result)
        command = ["train", network, *options, "--run", run.folder, "--device", self.run.device]
        if self.trial:
            command += _TRIAL_SCHEDULE.split()
        if run.checkpoint.exists():
            command.append("--resume")
        self._rtbene(*command, *self._precision)
        with written_whole(result) as part:
            shutil.copyfile(run.folder / f"{network}{result.suffix}", part)

    def _rtbene(self, *command: object) -> None:
        words = list(map(str, command))
        _log.info("rtbene %s", shlex.join(words))
        environment = os.environ | {weights.VARIABLE: str(self.weights)}
        program = [sys.executable, "-m", "rtbene_ros", *words]
        if subprocess.run(program, env=environment, stdout=sys.stderr, check=False).returncode:
            raise RtbeneError("that step failed; once it is mended, the same command goes on")
