"""Who may use a network. Every loader asks here, so `weights: open` holds for all of them."""

from rtbene_ros.errors import RtbeneError
from rtbene_ros.settings import RuntimeSettings

OPEN, RESEARCH = "open", "research"
_MEANINGS = {OPEN: "open to anybody", RESEARCH: "for non-commercial research only"}

loaded: dict[str, str | None] = {}  # the terms of each network that this process has admitted


def meaning(terms: str | None) -> str:
    """In words that follow "it is"."""
    return _MEANINGS.get(terms or "", "of terms that its file does not state")


def admit(network: str, terms: str | None, runtime: RuntimeSettings) -> None:
    """Note a network that is being loaded, or refuse one that the setting `weights` forbids."""
    if runtime.weights == OPEN and terms != OPEN:
        raise RtbeneError(f"only open weights are allowed, and {network} is {meaning(terms)}")
    loaded[network] = terms
