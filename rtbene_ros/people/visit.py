"""One id's stay in view: what its face looks like, and when to look again."""

import math

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.gaze.heading import is_turned_away
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.people.gallery import SAME, STRANGER, Person, Views
from rtbene_ros.people.stillness import Stillness

# Seconds between looks.
_FIRST_GAP = 0.1  # while it is not known who it is; then it doubles...
_LAST_GAP = 3.0  # ...up to this
_HIDDEN_GAP = 0.5  # after a look that met a mask, a hand or a blur

_POSED_ALIKE = math.cos(math.radians(20))
_FRONTAL = math.radians(27)
_TURNED = 0.2, 2.0  # the weight of a view from further aside, and seconds to wait for a better
_ABSENCE = 0.5  # seconds

# Likenesses. Under the first, a face that is posed as at the last look is another; from the second,
# it is the same. After an absence, a lookalike has had time to take the seat.
_AT_A_JUMP, _AFTER_ABSENCE = (0.65, 0.68), (SAME, 0.76)
_SLIPPED = 0.12  # under this even a face that was followed all along is another; a hand leaves more


class Visit:
    """Starts on the id's first frame. Times are in seconds."""

    def __init__(self, time: float) -> None:
        self.began_at, self.seen_at = time, -math.inf
        self.stillness = Stillness(time)
        self.start_over()

    def start_over(self) -> None:
        """Forget who it is."""
        self.person: Person | None = None
        self.views = Views()
        self.is_in_doubt = False  # whether the last look showed somebody else
        self.due_at = -math.inf  # of the next look
        self.judged_from = math.inf  # before this, a poor likeness may be due to the pose
        self._facing: Array = np.zeros(3)  # at the last look

    @property
    def is_their_first(self) -> bool:
        """Whether its person is known from this visit alone."""
        return bool(self.person and not self.person.stored and len(self.person.visits) == 1)

    def see(self, time: float) -> None:
        """Take a frame that shows it. Call this first for those that were seen last."""
        if self.person and not self.stillness.is_picture:
            if self.person.seen_at == time != self.seen_at:  # they are in view as another id
                self.start_over()
            else:
                self.person.seen_at = time
        self.seen_at = time

    def miss(self, time: float, is_hidden: bool) -> None:
        """Take a look that gave no descriptor."""
        self.due_at = time + (_HIDDEN_GAP if is_hidden else _FIRST_GAP)

    def look(self, descriptor: Array, head: HeadPose, time: float) -> None:
        """Take a descriptor. One of somebody else is not kept."""
        self.due_at = time + _FIRST_GAP
        self.is_in_doubt = self.views.count > 0 and self.views.likeness(descriptor) < _SLIPPED
        if self.is_in_doubt:
            return
        weight, patience = _TURNED if is_turned_away(head, _FRONTAL) else (1.0, 0.0)
        self.views.add(descriptor, weight)
        self.judged_from, self._facing = min(self.judged_from, time + patience), head.forward
        if self.person:
            self.person.refresh()
            self.due_at = time + min(_FIRST_GAP * 2 ** min(self.views.count, 8), _LAST_GAP)

    def is_same(self, descriptor: Array, head: HeadPose, time: float) -> bool | None:
        """Whether this is the face that it has shown so far. None if that is not plain."""
        likeness = self.views.likeness(descriptor)
        other, same = _AFTER_ABSENCE if time - self.seen_at > _ABSENCE else _AT_A_JUMP
        if likeness < (other if head.forward @ self._facing > _POSED_ALIKE else STRANGER):
            return False
        return True if likeness >= same else None
