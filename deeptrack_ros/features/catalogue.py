"""The backbones on offer, and where each is tapped."""

from dataclasses import dataclass

DEFAULT_BACKBONE = "mobilenetv3"


@dataclass(frozen=True)
class Backbone:
    model: str
    """The architecture's and its weights' name in timm; in torchvision if there is a `url`."""
    revision: str
    taps: tuple[str, str, str]
    """The modules, at strides 4, 8 and 16, that play the part of VGG's conv3, conv4 and conv5."""
    url: str = ""

    @property
    def repository(self) -> str:
        return f"timm/{self.model}"

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2] or "model.safetensors"


BACKBONES = {
    # Tapped after the activation inside each expansion, where a block has the most channels.
    "mobilenetv3": Backbone(
        "mobilenetv3_large_100.ra_in1k",
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        ("blocks.2.0.bn1", "blocks.3.0.bn1", "blocks.5.0.bn1"),
    ),
    "resnet18": Backbone(
        "resnet18.tv_in1k",
        "bbd144b3e5565108aad885f145491d11bc6ce807",
        ("layer1", "layer2", "layer3"),
    ),
    "vgg16": Backbone(
        "vgg16.tv_in1k",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        ("features.15", "features.22", "features.29"),
    ),
    "vgg19": Backbone("vgg19.tv_in1k", "main", ("features.17", "features.26", "features.35")),
    "alexnet": Backbone(
        "alexnet",
        "7be5be79",  # The start of the file's SHA-256.
        ("features.1", "features.4", "features.11"),
        "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",
    ),
}
