"""What the commands share: settings as options, and checks on their arguments."""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rtbene_ros.errors import RtbeneError
from rtbene_ros.settings import Settings

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Commands = Any
Command = Callable[[argparse.Namespace], int]
PEERS_HELP = "the folder of the peers' models. Their libraries report usage, so run offline"


def add_command(commands: Commands, name: str, command: Command) -> argparse.ArgumentParser:
    """A command that its function's docstring describes."""
    parser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
    parser.set_defaults(command=command)
    return parser


def add_settings(parser: argparse.ArgumentParser, groups: Iterable[type[Settings]]) -> None:
    """One option for each setting. Those that the user gives end up in `settings`."""
    options = parser.add_argument_group("settings")
    parser.set_defaults(settings={})
    for item in (item for group in groups for item in fields(group)):
        name = "--" + item.name.replace("_", "-")
        if item.default is False:
            options.add_argument(
                name, action=_Setting, nargs=0, const=True, help=item.metadata["doc"]
            )
        elif item.default is True:
            about = f"Turns this off: {item.metadata['doc']}"
            options.add_argument(
                f"--no{name[1:]}", action=_Setting, nargs=0, const=False, dest=item.name, help=about
            )
        elif item.name != "source":  # a positional argument
            options.add_argument(
                name,
                action=_Setting,
                type=type(item.default),
                choices=item.metadata["one_of"],
                metavar=None if item.metadata["one_of"] else "VALUE",
                help=item.metadata["doc"] + (f" Default: {item.default}." if item.default else ""),
            )


class _Setting(argparse.Action):
    def __call__(
        self, _parser: Any, space: argparse.Namespace, value: Any, _name: Any = None
    ) -> None:
        space.settings = {**space.settings, self.dest: value if self.const is None else self.const}


def positive(text: str) -> int:
    """An option's whole number above zero."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def refuse_overwriting(inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    """Raise if an output is also an input, or another output."""
    taken = {path.resolve() for path in inputs}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise RtbeneError(f"will not write {output}: it is an input, or the other output")
        taken.add(output.resolve())
