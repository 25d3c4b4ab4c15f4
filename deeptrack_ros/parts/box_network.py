"""A small network that moves a rough box onto the target's edges, and says if it is the target.

It knows no classes of object. Each cell of the crop looks for its like in two remembered crops,
and inherits where that cell lay in the remembered box. A few convolutions turn those maps into a
box. `training/` makes its weights.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

SIDE = 96
# A crop spans this many boxes, so the rough box always fills its middle.
CONTEXT = 2.0
GRID = SIDE // 8
HEADS = 3
KEY = 32
FINE_KEY = 16
CONTENT = 8
WIDTH = 48
MEMORIES = 2


class BoxNetwork(nn.Module):
    """Positions are in units of the rough box, from its centre: its edges are at +-0.5."""

    cells: Tensor
    labels: Tensor

    def __init__(self, channels: tuple[int, int, int] = (72, 240, 672)) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.BatchNorm2d(count, affine=False) for count in channels)
        self.fine = nn.Conv2d(channels[0], FINE_KEY + KEY + CONTENT // 4, 1)
        self.colour = nn.Conv2d(3, FINE_KEY, 5, 4, 2)
        self.middle = nn.Conv2d(channels[1], 2 * KEY + CONTENT, 1)
        self.deep = nn.Conv2d(channels[2], KEY, 1)
        self.sharpness = nn.Parameter(torch.full((HEADS + 1,), 2.5))

        steps = (torch.arange(GRID) * 8 + 0.5 - SIDE / 2) * CONTEXT / SIDE
        cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy")).flatten(1)
        inside = ((0.5 - cells.abs()) * GRID / CONTEXT + 0.5).clamp(0, 1).prod(0, keepdim=True)
        core = torch.exp(-cells.square().sum(0, keepdim=True) / 0.18)
        self.register_buffer("cells", cells, persistent=False)
        labels = torch.cat([2 * inside - 1, 2 * core, 4 * inside * cells])
        self.register_buffer("labels", labels, persistent=False)

        inputs = MEMORIES * (HEADS * 5 + 4 * 3) + 2 * CONTENT + 2
        self.decoder = nn.Sequential(
            _block(inputs, WIDTH, size=1),
            _block(WIDTH, WIDTH),
            _block(WIDTH, WIDTH, dilation=2),
            _block(WIDTH, WIDTH, dilation=3),
            _block(WIDTH, WIDTH),
        )
        self.edges = nn.Conv2d(WIDTH, 8, 1)
        self.verdict = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 2))

    def describe(self, images: Tensor, maps: list[Tensor]) -> list[Tensor]:
        """From crops and their backbone maps to coarse keys, fine keys and content."""
        fine, middle, deep = (norm(m) for norm, m in zip(self.norms, maps, strict=True))
        fine_keys, fine_heads, fine_content = self.fine(fine).split(
            [FINE_KEY, KEY, CONTENT // 4], 1
        )
        middle_head, deep_head, content = self.middle(middle).split([KEY, KEY, CONTENT], 1)
        deep_head = deep_head + functional.interpolate(self.deep(deep), scale_factor=2.0)
        heads = torch.stack([fine_heads[..., ::2, ::2], middle_head, deep_head], 1).flatten(3)
        fine_keys = fine_keys + self.colour(images.permute(0, 3, 1, 2) / 32 - 4)
        content = torch.cat([content, functional.pixel_unshuffle(fine_content, 2)], 1)
        return [functional.normalize(heads, dim=2), functional.normalize(fine_keys, dim=1), content]

    def forward(self, query: list[Tensor], memories: list[list[Tensor]]) -> tuple[Tensor, Tensor]:
        """The box's left, top, right and bottom; and logits of its presence and of its IoU."""
        heads, fine, content = query
        count, sharpness = len(content), self.sharpness.exp()
        evidence = [content, self.cells.view(1, 2, GRID, GRID).expand(count, -1, -1, -1)]
        for known_heads, known_fine, *_ in memories:
            coarse = _inherit(self.labels, known_heads, heads, sharpness[:HEADS, None, None])
            keys = known_fine[..., ::2, ::2].flatten(2)
            detail = _inherit(self.labels[:2], keys, fine.flatten(2), sharpness[HEADS])
            evidence.append(coarse.reshape(count, -1, GRID, GRID))
            evidence.append(functional.pixel_unshuffle(detail.unflatten(2, fine.shape[2:]), 2))
        hidden = self.decoder(torch.cat(evidence, 1))

        # Every cell votes on each edge, with a weight of its own choosing.
        offsets, votes = self.edges(hidden).float().flatten(2).chunk(2, 1)
        edges = ((self.cells.repeat(2, 1) + 0.25 * offsets) * votes.softmax(2)).sum(2)
        pooled = torch.cat([hidden.mean((2, 3)), hidden[..., 4:9, 4:9].mean((2, 3))], 1)
        return edges, self.verdict(pooled).float()


def blank_keys() -> list[Tensor]:
    """The coarse and fine keys of a memory that holds nothing."""
    return [torch.zeros(1, HEADS, KEY, GRID**2), torch.zeros(1, FINE_KEY, 2 * GRID, 2 * GRID)]


def _inherit(labels: Tensor, keys: Tensor, queries: Tensor, sharpness: Tensor) -> Tensor:
    """Each query cell's labels, from the keys that are like it; and how alike those are."""
    attention = (queries.mT * sharpness @ keys).softmax(-1)
    values = torch.cat([keys, labels.to(keys.dtype).expand(*keys.shape[:-2], -1, -1)], -2)
    matched, inherited = (values @ attention.mT).split([keys.shape[-2], len(labels)], -2)
    return torch.cat([inherited, 4 * (matched * queries).sum(-2, keepdim=True) - 2], -2)


def _block(inputs: int, outputs: int, size: int = 3, dilation: int = 1) -> nn.Module:
    padding = dilation * (size // 2)
    convolution = nn.Conv2d(inputs, outputs, size, padding=padding, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())
