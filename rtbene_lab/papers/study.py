"""What the experiments share: a folder of finished networks, and tables in Markdown."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rtbene_lab.export.model_files import export
from rtbene_lab.recipes.loop import Recipe, Run, Schedule, claim, fit, record
from rtbene_ros.runtime.description import Patch
from rtbene_ros.runtime.eye_model import describe
from rtbene_ros.runtime.files import written_whole


@dataclass(frozen=True)
class Study:
    """Run again, it keeps the networks that are finished and resumes the one that is not."""

    run: Run
    schedule: Schedule
    command: str  # as `experiment rt-bene folds`
    options: Mapping[str, object]

    def claim(self) -> None:
        """Refuse a folder whose networks were trained otherwise."""
        claim(self.run.folder / "experiment.txt", {**self.options, **vars(self.schedule)})

    def network(self, name: str, recipe: Callable[[], Recipe], task: str, patch: Patch) -> Path:
        """The model file `name`, beside a folder of that name with its logs."""
        run = replace(self.run, folder=self.run.folder / name)
        file = run.folder.with_name(f"{run.folder.name}.safetensors")
        if not file.exists():
            run = replace(run, resume=run.checkpoint.exists())
            made_by = record(self.command, {**self.options, "network": name}, self.schedule, run)
            export(fit(recipe(), self.schedule, run), describe(task, patch, made_by), file)
            shutil.rmtree(run.checkpoint.parent)
        return file

    def report(self, *tables: str) -> str:
        """Write these to `results.md`, and return its text."""
        text = "\n\n".join(tables)
        with written_whole(self.run.folder / "results.md") as part:
            part.write_text(text + "\n", "utf-8")
        return text


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """In Markdown."""
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in lines)


def spread(values: Sequence[float], digits: int = 3) -> str:
    """The mean, and the standard deviation of several."""
    deviation = f" ± {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else ""
    return f"{np.mean(values):.{digits}f}{deviation}"
