"""What the landmark stage asks of whoever can recognise faces."""

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.head import HeadPose


class Referee:
    """Settles what colours and motion leave open. This one never knows."""

    def is_same(
        self, subject_id: str, image: Image, landmarks: Array, head: HeadPose, time: float
    ) -> bool | None:
        """Whether a face at this time, in seconds, is the id's. None if that cannot be told."""
        return None

    def doubts(self, subject_id: str) -> bool:
        """Whether the id seems to have slipped to somebody else."""
        return False

    def person_of(self, subject_id: str) -> str | None:
        """A key that stays the same across a person's ids, once it is known."""
        return None
