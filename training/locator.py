"""The locator: a Siamese network that finds the target, its mask and its neighbours in a window."""

import timm
import torch
from timm.layers import BatchNormAct2d
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from deeptrack_ros.trackers.fusion.windows import STRIDE, TEMPLATE_SIDE

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
WIDTH, KEYS = 64, 48
TEMPLATE_CELLS = TEMPLATE_SIDE // STRIDE
# The cells that a box can cover, and the readings that each template gives a search cell.
INNER = 6
READINGS = INNER**2 + 6


def block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _folded(module: nn.Module) -> nn.Module:
    """With each batch norm folded into its convolution, which halves the time of a step."""
    convolution = None
    for name, child in list(module.named_children()):
        if isinstance(child, nn.Conv2d):
            convolution = name
        elif isinstance(child, BatchNormAct2d):
            setattr(module, convolution, fuse_conv_bn_eval(getattr(module, convolution), child))
            setattr(module, name, child.act)
        else:
            _folded(child)
    return module


class _Subsampled(nn.Module):
    """A strided depthwise convolution, which a CPU differentiates far faster without its stride."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.convolution = convolution

    def forward(self, maps: Tensor) -> Tensor:
        layer = self.convolution
        if not self.training:
            return layer(maps)
        dense = functional.conv2d(maps, layer.weight, layer.bias, 1, layer.padding, 1, layer.groups)
        return functional.avg_pool2d(dense, 1, layer.stride)


class Encoder(nn.Module):
    """From N x H x W x 3 BGR bytes to features and unit keys, at a stride of 8."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        model = timm.create_model(BACKBONE, pretrained=pretrained).eval()
        self.stem = _folded(nn.Sequential(model.conv_stem, model.bn1, model.blocks[0]))
        self.fine, self.coarse = _folded(model.blocks[1]), _folded(model.blocks[2])
        self.coarse[0].dw_mid.conv = _Subsampled(self.coarse[0].dw_mid.conv)
        self.stem[0].weight.data = self.stem[0].weight.data.flip(1)  # It was trained on RGB.
        # These layers are the slowest to train, and have the least to learn.
        self.stem.requires_grad_(False)
        for layer in self.coarse.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)
        self.from_fine = nn.Sequential(nn.Conv2d(64, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH))
        self.from_coarse = nn.Sequential(nn.Conv2d(96, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH))
        self.keys = nn.Conv2d(WIDTH, KEYS, 1)

    def trunk(self, images: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(self.stem((images.permute(0, 3, 1, 2).float() - 116) * (1 / 58)))
        return fine, self.coarse(fine)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.neck(*self.trunk(images))

    def neck(self, fine: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor]:
        features = self.from_fine(fine) + functional.interpolate(
            self.from_coarse(coarse), scale_factor=2.0
        )
        keys = self.keys(features)
        return features, keys * torch.rsqrt(keys.square().sum(1, keepdim=True) + 1e-6)


class Matcher(nn.Module):
    """Correlates a window's keys with two templates', whose masks mark the target's cells."""

    def __init__(self) -> None:
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor(2.5))
        steps = torch.linspace(-2, 2, TEMPLATE_CELLS)
        self.register_buffer(
            "places", torch.stack(torch.meshgrid(steps, steps, indexing="ij")).flatten(1), False
        )

    def forward(self, keys: Tensor, template_keys: Tensor, planes: Tensor) -> Tensor:
        """`template_keys` is N x 2 x KEYS x 8 x 8; `planes` are N x 2 x 2 x 8 x 8."""
        count, _, side, _ = keys.shape
        affinity = template_keys.flatten(3).transpose(2, 3) @ keys.flatten(2)[:, None]
        box, mask = planes.flatten(3)[:, :, :1], planes.flatten(3)[:, :, 1:]

        # Each cell looks for its like anywhere in the template, which survives a change of shape.
        values = torch.cat([mask, 1 - mask, box, mask * self.places], 2)
        sums = (
            values.to(affinity.dtype) @ torch.exp((affinity - 1) * self.sharpness.exp())
        ).float()
        total = sums[:, :, :1] + sums[:, :, 1:2] + 1e-9
        likeness = torch.log(sums[:, :, :2] + 1e-9) * 0.5 + 1
        pooled = torch.cat([likeness, sums[:, :, :1] * 3 / total, sums[:, :, 2:] * 3 / total], 2)

        # The terms of a cross-correlation with the masked template, before they are summed.
        cells, index, inside = (part.to(keys.device) for part in self._alignment(side))
        terms = affinity.flatten(2).index_select(2, index).view(count, 2, INNER**2, -1)
        terms = terms * (inside * 4).to(terms.dtype) * mask[:, :, 0, cells, None].to(terms.dtype)
        return torch.cat([pooled.to(terms.dtype), terms], 2).view(count, 2 * READINGS, side, side)

    @staticmethod
    def _alignment(side: int) -> tuple[Tensor, Tensor, Tensor]:
        """For each inner template cell and each centre, the window's cell that it falls on."""
        inner = torch.arange(INNER) + (TEMPLATE_CELLS - INNER) // 2
        along = torch.arange(side) + (inner - TEMPLATE_CELLS // 2)[:, None]
        within, along = (along >= 0) & (along < side), along.clamp(0, side - 1)
        cells = (inner[:, None] * TEMPLATE_CELLS + inner).flatten()
        index = (along[:, None, :, None] * side + along[None, :, None, :]).view(INNER**2, -1)
        inside = (within[:, None, :, None] & within[None, :, None, :]).view(INNER**2, -1)
        return cells, (index + cells[:, None] * side * side).flatten(), inside.float()


class Head(nn.Module):
    """For each cell: target and object logits, a box, its visibility and fit, and 2x2 of mask."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = block(WIDTH + 2 * READINGS, WIDTH, 1)
        self.near = block(WIDTH, WIDTH)
        self.down, self.far = block(WIDTH, 96, stride=2), block(96, 96)
        self.up = nn.Conv2d(96, WIDTH, 1)
        self.last = block(WIDTH, WIDTH)
        self.out = nn.Conv2d(WIDTH, 12, 1)
        self.out.weight.data *= 0.3
        self.out.bias.data = torch.tensor([-4.0, -3, 0, 0, 0, 0, 1, 1, -2, -2, -2, -2])

    def forward(self, features: Tensor, readings: Tensor) -> Tensor:
        readings = readings.contiguous(memory_format=torch.channels_last)
        mixed = self.mix(torch.cat([features, readings], 1))
        mixed = mixed + self.near(mixed)
        coarse = self.down(mixed)
        coarse = coarse + self.far(coarse)
        mixed = mixed + functional.interpolate(self.up(coarse), scale_factor=2.0)
        return self.out(mixed + self.last(mixed)).float()


class Locator(nn.Module):
    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.encoder, self.matcher, self.head = Encoder(pretrained), Matcher(), Head()

    def forward(self, search: Tensor, templates: Tensor, planes: Tensor) -> Tensor:
        # One pass through the neck, so that its batch norm treats windows and templates alike.
        count = len(search)
        maps = zip(
            self.encoder.trunk(search), self.encoder.trunk(templates.flatten(0, 1)), strict=True
        )
        features, keys = self.encoder.neck(*(_beside(window, pair) for window, pair in maps))
        side = keys.shape[2]
        template_keys = keys[..., side:].unflatten(2, (2, -1)).transpose(1, 2)
        readings = self.matcher(
            keys[..., :side], template_keys.reshape(count, 2, KEYS, *planes.shape[3:]), planes
        )
        return self.head(features[..., :side], readings)


def _beside(window: Tensor, templates: Tensor) -> Tensor:
    """Each window's map with its two templates' maps stacked at its right."""
    cells = templates.permute(0, 2, 3, 1)
    stacked = cells.reshape(len(window), -1, *cells.shape[2:]).permute(0, 3, 1, 2)
    return torch.cat([window, stacked], 3)


def boxes_of(outputs: Tensor) -> Tensor:
    """Each cell's box as centre and size in the window's pixels, N x 4 x H x W."""
    steps = (torch.arange(outputs.shape[2], device=outputs.device) + 0.5) * STRIDE
    centres = torch.stack(torch.meshgrid(steps, steps, indexing="xy"))
    return torch.cat([centres + outputs[:, 2:4] * 16, 40 * torch.exp(outputs[:, 4:6] * 0.5)], 1)


def locator_losses(network: Locator, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    outputs = network(batch["search"], batch["templates"], batch["planes"])
    target, objects, claim = batch["target"], batch["objects"], batch["claim"]
    mask_weight, clutter_weight = batch["weights"].T[..., None, None]
    count = len(outputs)

    def focal(logits: Tensor, wanted: Tensor) -> Tensor:
        entropy = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        return entropy * (logits.sigmoid() - wanted).square()

    def claimed(values: Tensor) -> Tensor:
        return (values * claim).sum() / claim.sum()

    described = batch["described"].permute(0, 3, 1, 2)
    boxes, truth = boxes_of(outputs), described[:, :4]
    low = torch.maximum(boxes[:, :2] - boxes[:, 2:] / 2, truth[:, :2] - truth[:, 2:] / 2)
    high = torch.minimum(boxes[:, :2] + boxes[:, 2:] / 2, truth[:, :2] + truth[:, 2:] / 2)
    sides = (high - low).clamp(min=0)
    shared = sides[:, 0] * sides[:, 1]
    iou = shared / (boxes[:, 2] * boxes[:, 3] + truth[:, 2] * truth[:, 3] - shared)
    distance = (
        (boxes[:, :2] - truth[:, :2]).abs() / 40 + (boxes[:, 2:] / truth[:, 2:]).log().abs() / 2
    ).sum(1)
    entropy = functional.binary_cross_entropy_with_logits
    mask = functional.pixel_shuffle(outputs[:, 8:], 2)[:, 0]
    ranks = outputs[:, 0].flatten(1).log_softmax(1)
    shares = target.flatten(1) ** 2
    return {
        "target": focal(outputs[:, 0], target).sum() / count,
        "rank": -0.3 * (ranks * shares / shares.sum(1, keepdim=True).clamp(min=1)).sum() / count,
        "objects": 0.4
        * (focal(outputs[:, 1], objects) * torch.where(objects > 0.02, 1, clutter_weight)).sum()
        / count,
        "iou": 4 * claimed(1 - iou),
        "distance": 1.5 * claimed(distance),
        "visibility": 0.7
        * claimed(entropy(outputs[:, 6], described[:, 4].clamp(0, 1), reduction="none")),
        "fit": 0.7 * claimed(entropy(outputs[:, 7], iou.detach(), reduction="none")),
        "mask": 8 * (entropy(mask, batch["mask"], reduction="none") * mask_weight).mean(),
    }
