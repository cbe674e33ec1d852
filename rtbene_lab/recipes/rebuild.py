"""Every shipped file from the data, in order.

Each step is an `rtbene` command whose only networks of ours are those of the steps before it.
"""

import logging
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from rtbene_lab.recipes.loop import Run, claim
from rtbene_ros import weights
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.files import written_whole

_log = logging.getLogger("rtbene_ros.rebuild")
_TRIAL_SCHEDULE = "--epochs 1 --steps 4 --batch-size 16"
_SCREEN = "--side 64 --width 12 --batch-size 64 --learning-rate 0.01 --decay-epochs 22"


@dataclass(frozen=True)
class Rebuild:
    """Fills `weights/` in the run's folder. Run again, it goes on from where it stopped.

    A `trial` goes through every step with a few renders and batches, and gives useless networks.
    """

    data: Path
    peers: Path  # the teachers' folder
    run: Run
    trial: bool = False

    @property
    def weights(self) -> Path:
        """The folder that takes the place of `rtbene_ros/weights`."""
        return self.run.folder / "weights"

    def everything(self) -> Path:
        """Do each step whose result is not yet there. Returns `weights`."""
        folder, data = self.run.folder, self.data
        claim(folder / "rebuild.txt", {"trial": self.trial, "bfloat16": self.run.bfloat16})
        renders, teachers = folder / "renders.npz", folder / "teachers"
        eyes = data, "--renders", renders

        self._write(self.weights / "head_template.csv", "train", "head-template", data)
        self._head()
        self._write(renders, "render", data / "eye_model", *self._count(160_000, trial=200))
        self._train("blink", self.weights / "blink.tflite", *eyes)
        for seed in (0, 1):
            paper = f"--seed {seed} --backbone resnet18.a1_in1k --epochs 1 --steps 1700"
            self._train("rt-gene", teachers / f"rt-gene{seed}.safetensors", *eyes, *paper.split())
            compact = f"--seed {seed} --epochs 4"
            self._train("gaze", teachers / f"gaze{seed}.tflite", *eyes, *compact.split())
        self._train("gaze", self.weights / "gaze.tflite", *eyes, "--teachers", teachers)
        faces, precision = folder / "faces.npz", ["--bfloat16"] if self.run.bfloat16 else []
        labelling = "--peers", self.peers, *precision, *self._count(None, trial=60)
        self._write(faces, "label-faces", data, *labelling)
        self._train("descriptor", self.weights / "descriptor.tflite", "--faces", faces)
        self._train("regions", self.weights / "regions.tflite", *eyes)
        self._train("localiser", self.weights / "localiser.tflite", data)  # regions label its lids

        rendered, real = folder / "screens", folder / "real_screens"
        self._write(rendered, "render-screens", data, *self._count(3500, trial=8))
        self._write(real, "render-screens", data, "--real-eyes", *self._count(None, trial=8))
        options = ["--recordings", rendered, real, *_SCREEN.split()]
        if self.trial:  # its localiser finds no eyes
            options.append("--given-boxes")
        self._train("screen", self.weights / "screen.tflite", *options)
        return self.weights

    def _head(self) -> None:
        result, options = self.weights / "head.tflite", (self.data, "--peers", self.peers)
        if self.trial:  # its own finds no faces for the later steps, so they get the shipped one
            self._train("head", self.run.folder / result.name, *options, "--turned", 24)
            shutil.copyfile(weights.WEIGHTS / result.name, result)
        else:
            self._train("head", result, *options)

    def _count(self, whole: int | None, trial: int) -> list[str]:
        count = trial if self.trial else whole
        return ["--count", str(count)] if count else []

    def _write(self, result: Path, *command: object) -> None:
        """A command that writes a file or a folder, which gets its name only when it is whole."""
        if result.exists():
            return
        unfinished = self.run.folder / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        self._rtbene(*command, "--output", unfinished / result.name)
        result.parent.mkdir(exist_ok=True)
        (unfinished / result.name).rename(result)
        unfinished.rmdir()

    def _train(self, network: str, result: Path, *options: object) -> None:
        if result.exists():
            return
        run = Run(self.run.folder / "runs" / result.stem)
        command = ["train", network, *options, "--run", run.folder, "--device", self.run.device]
        if self.trial:
            command += _TRIAL_SCHEDULE.split()
        if self.run.bfloat16:
            command.append("--bfloat16")
        if run.checkpoint.exists():
            command.append("--resume")
        self._rtbene(*command)
        with written_whole(result) as part:
            shutil.copyfile(run.folder / f"{network}{result.suffix}", part)

    def _rtbene(self, *command: object) -> None:
        words = list(map(str, command))
        _log.info("rtbene %s", shlex.join(words))
        environment = os.environ | {weights.VARIABLE: str(self.weights)}
        program = [sys.executable, "-m", "rtbene_ros", *words]
        if subprocess.run(program, env=environment, stdout=sys.stderr, check=False).returncode:
            raise RtbeneError("that step failed; once it is mended, the same command goes on")
