"""Optical flow as a colour image, for a CNN to read."""

from typing import Any

import cv2
import torch
from torchvision.utils import flow_to_image

from deeptrack_ros.types import Array


def coloured_flow(before: Array, after: Array) -> Array:
    """BGR, aligned with `after`: hue is the direction of motion, and saturation its speed."""
    greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (after, before)]
    method: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    backward = method.calc(*greys, None)
    rgb = flow_to_image(torch.from_numpy(-backward).permute(2, 0, 1))
    return cv2.cvtColor(rgb.permute(1, 2, 0).contiguous().numpy(), cv2.COLOR_RGB2BGR)
