"""The networks by name, and all that must be known to build one."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from voxgauge.errors import UsageError
from voxgauge.features.frontend import describe, restore
from voxgauge.features.layers import Layers
from voxgauge.features.tensorgram import Tensorgram

if TYPE_CHECKING:
    from voxgauge.networks.parts import Network

CRNN, MASKED_CRNN, SLIM = "mtr-crnn", "mtr-crnn-masked", "slim"
BRANCHES = {"wavrx": ("temporal", "dynamics"), "wavrx-temporal": ("temporal",), "wavrx-dynamics": ("dynamics",)}
KINDS = (CRNN, MASKED_CRNN, *BRANCHES, SLIM)

Heard = Layers | Tensorgram


def need_torch(what: str) -> None:
    if not find_spec("torch"):
        advice = 'Install voxgauge again as you did before, with [neural] after it: pip install ".[neural]"'
        raise UsageError(f"{what} needs the neural extra (torch is not installed).", advice)


@dataclass(frozen=True)
class Design:
    kind: str
    front_end: Heard
    classes: int
    span: int
    """The frames that it hears at once."""
    patches: tuple[tuple[int, int], ...] = ()
    """The first band and rate of each patch of the tensorgram that is heard. With none, all is."""

    def built(self) -> "Network":
        need_torch(self.kind)
        from voxgauge.networks import crnn, slim, wavrx

        if self.kind in BRANCHES:
            return wavrx.WavRx(*self.front_end.shape, self.classes, BRANCHES[self.kind])
        if self.kind == SLIM:
            return slim.Slim(*self.front_end.shape, self.classes)
        return crnn.Crnn(*self.front_end.shape, self.classes, self.patches)

    def described(self) -> dict[str, Any]:
        return vars(self) | {"front_end": describe(self.front_end)}

    @classmethod
    def restored(cls, about: dict[str, Any]) -> "Design":
        front_end = restore(about["front_end"], {})
        if about["kind"] not in KINDS or not isinstance(front_end, Heard) or not 8 <= about["span"] <= 1000:
            raise ValueError("its network is not known")
        patches = tuple((int(band), int(rate)) for band, rate in about["patches"])
        return cls(about["kind"], front_end, int(about["classes"]), int(about["span"]), patches)
