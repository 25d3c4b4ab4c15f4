"""The backbones on offer, and where each is tapped."""

from dataclasses import dataclass

STRIDES = (4, 8, 16)
DEFAULT_BACKBONE = "mobilenetv3"


@dataclass(frozen=True)
class Backbone:
    model: str
    """timm's name for the architecture and its weights."""
    revision: str
    taps: tuple[str, str, str]
    """The modules whose outputs, at `STRIDES`, play the part of VGG's conv3, conv4 and conv5."""

    @property
    def repository(self) -> str:
        return f"timm/{self.model}"


BACKBONES = {
    # Tapped after the activation inside each expansion, where a block has the most channels.
    "mobilenetv3": Backbone(
        "mobilenetv3_large_100.ra_in1k",
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        ("blocks.2.0.bn1", "blocks.3.0.bn1", "blocks.5.0.bn1"),
    ),
}
