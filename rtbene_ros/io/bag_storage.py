"""A bag's messages, from its index, or from its start where a recording was cut off."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.sources import BAG_INDEX, storage_files

Topics = dict[str, tuple[str, int]]  # each one's type, and its count of messages


class IndexedStorage:
    """`decode` uses the standard definitions, so that the bag's other types cannot be in the way.

    `cut` says whether the bag is known to lack its end.
    """

    cut = False

    def __init__(self, reader: rosbag1.Reader | rosbag2.Reader) -> None:
        self._reader = reader
        if isinstance(reader, rosbag1.Reader):
            self.decode: Callable[[bytes, str], Any] = get_typestore(
                Stores.ROS1_NOETIC
            ).deserialize_ros1
        else:
            self.decode = get_typestore(Stores.LATEST).deserialize_cdr

    def topics(self) -> Topics:
        """Those that have messages."""
        found = self._reader.topics.items()
        return {name: (it.msgtype or "", it.msgcount) for name, it in found if it.msgcount}

    def messages(self, topic: str) -> Iterator[tuple[bytes, int]]:
        """Each one's bytes, and the nanosecond at which it was recorded."""
        if connections := [it for it in self._reader.connections if it.topic == topic]:
            for _, received, content in self._reader.messages(connections):
                yield content, received


class StreamedStorage:
    """The same from MCAP files, without their index, each up to its first fault."""

    def __init__(self, files: list[Path]) -> None:
        self._files, self.cut = files, False
        self.decode: Callable[[bytes, str], Any] = get_typestore(Stores.LATEST).deserialize_cdr

    def topics(self) -> Topics:
        """Those that have messages. This reads all of the files."""
        counts = Counter((topic, kind) for topic, kind, _ in self._records())
        if self.cut and not counts:
            raise RtbeneError("not a bag, or a damaged one")
        return {topic: (kind, count) for (topic, kind), count in counts.items()}

    def messages(self, topic: str) -> Iterator[tuple[bytes, int]]:
        """Each one's bytes, and the nanosecond at which it was recorded."""
        return ((it.data, it.log_time) for name, _, it in self._records() if name == topic)

    def _records(self) -> Iterator[tuple[str, str, Message]]:
        for path in self._files:
            kinds: dict[int, str] = {}
            channels: dict[int, tuple[str, str]] = {}
            with path.open("rb") as file:
                try:
                    for record in StreamReader(file, validate_crcs=True).records:
                        if isinstance(record, Schema):
                            kinds[record.id] = record.name
                        elif isinstance(record, Channel):
                            channels[record.id] = record.topic, kinds.get(record.schema_id, "")
                        elif isinstance(record, Message):
                            yield *channels[record.channel_id], record
                except Exception:  # a cut fails in its own way in each kind of record
                    self.cut = True


@contextmanager
def open_storage(path: Path) -> Iterator[IndexedStorage | StreamedStorage]:
    """Of a ROS 1 bag, a ROS 2 bag's folder, or one of its files."""
    with ExitStack() as stack:
        storage: IndexedStorage | StreamedStorage
        try:
            is_old = path.is_file() and path.suffix.lower() == ".bag"
            reader: Any = rosbag1.Reader if is_old else rosbag2.Reader
            named = _with_storage_named(path, stack) if path.is_dir() else path
            storage = IndexedStorage(stack.enter_context(reader(named)))
        except Exception:
            files = storage_files(path) if path.is_dir() else [path]
            if any(file.suffix.lower() != ".mcap" for file in files):
                raise
            storage = StreamedStorage(files)
        yield storage


def _with_storage_named(folder: Path, stack: ExitStack) -> Path:
    """The folder or, where its index leaves the storage's name blank, a mended view of it."""
    index = yaml.safe_load((folder / BAG_INDEX).read_bytes())
    about, files = index["rosbag2_bagfile_information"], storage_files(folder)
    if about["storage_identifier"]:
        return folder
    about["storage_identifier"] = "mcap" if ".mcap" in files[0].suffixes else "sqlite3"
    view = Path(stack.enter_context(TemporaryDirectory()))
    (view / BAG_INDEX).write_text(yaml.safe_dump(index))
    for file in files:
        (view / file.name).symlink_to(file.absolute())
    return view
