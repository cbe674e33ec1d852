"""The one list of the sets from which open networks may learn. Any other set is restricted."""

from pathlib import Path

from rtbene_lab.datasets.photographs import HARD_LABELS

OPEN_SETS = frozenset(
    {
        *("renders", "implants", "lowered_lids", "shut_lids"),  # made from the others
        *("fairface", "fairface_turned", "hard_eyes", *(f"hard_{it}" for it in HARD_LABELS)),
        *("london", "pointing04", "pointing04_steep"),
    }
)
_MARK = "open_terms.txt"


def mark_as_open(recordings: Path) -> None:
    """For a folder of recordings that was made from open sets and open networks alone."""
    recordings.mkdir(parents=True, exist_ok=True)
    (recordings / _MARK).write_text("Made by `rtbene render-screens` from FairFace (CC BY 4.0).\n")


def is_marked_open(recordings: Path) -> bool:
    """Whether `mark_as_open` has been there."""
    return (recordings / _MARK).exists()
