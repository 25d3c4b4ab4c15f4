"""Width and height, from correlation filters that slide over scale and over aspect."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from deeptrack_ros.features.crop import crop
from deeptrack_ros.features.gradients import GradientHistograms
from deeptrack_ros.parts.correlation_filter import CorrelationFilter, gaussian_label, hann_window
from deeptrack_ros.types import Array, Box

# Each ladder's rungs, and the ratio from one to the next.
STEPS = 9
SCALE_STEP = 1.06
ASPECT_STEP = 1.055
# The label's width, in rungs.
SIGMA = 0.8
# Each rung is a patch of this side, that spans so many boxes, shrunk from one source image.
PATCH, CONTEXT, SOURCE = 28, 1.2, 64
RATE = 0.015
REGULARISER = 1e-2
UPSAMPLING = 16
# A size's likelihood is its response to this power.
SHARPNESS = 12


class SizeFilter:
    """The scale filter of Danelljan et al. (DSST), with a second one for the aspect."""

    def __init__(self, frame: Array, box: Box, device: torch.device) -> None:
        self._window = hann_window(1, STEPS, device)
        self._log_steps = np.log([[SCALE_STEP, SCALE_STEP], [ASPECT_STEP, 1 / ASPECT_STEP]])
        self._to_steps = np.linalg.inv(self._log_steps)
        ladder = np.arange(STEPS) - STEPS // 2
        factors = np.exp(self._log_steps[:, None] * ladder[:, None]).reshape(-1, 2)
        self._reach = factors.max()
        self._across, self._down = (self._resamplers(f / self._reach) for f in factors.T)
        self._gradients = GradientHistograms(PATCH, PATCH, device)
        self._frequencies = torch.fft.rfftfreq(STEPS, device=device) * (2j * math.pi)
        label = gaussian_label(1, STEPS, SIGMA, device)
        self._filters = [CorrelationFilter(s, label, REGULARISER) for s in self._sample(frame, box)]

    def see(self, frame: Array, box: Box) -> None:
        """Try both ladders on a box that is centred on the target."""
        self._samples, self._log_size = self._sample(frame, box), np.log(box.size)
        pairs = zip(self._filters, self._samples, strict=True)
        spectra = torch.cat([ladder.respond(sample) for ladder, sample in pairs])
        responses = torch.fft.irfft(spectra, STEPS * UPSAMPLING).clamp(min=1e-6).cpu().numpy()
        self._likelihoods = (responses / responses.max(1, keepdims=True)).astype(float) ** SHARPNESS

    def likelihood(self, log_sizes: Array) -> Array:
        rungs = np.arange(STEPS * UPSAMPLING) / UPSAMPLING - STEPS // 2
        scales, aspects = self._steps_to(log_sizes).T
        return np.interp(scales, rungs, self._likelihoods[0]) * np.interp(
            aspects, rungs, self._likelihoods[1]
        )

    def learn(self, size: Array) -> None:
        """Learn that the target last seen had this size."""
        steps = self._samples.new_tensor(self._steps_to(np.log(size))).view(2, 1, 1, 1)
        for ladder, sample in zip(
            self._filters, self._samples * torch.exp(self._frequencies * steps), strict=True
        ):
            ladder.learn(sample, RATE)
            ladder.solve()

    def _steps_to(self, log_sizes: Array) -> Array:
        """How many rungs of scale and of aspect lead from the box last seen to each size."""
        return (log_sizes - self._log_size) @ self._to_steps

    def _sample(self, frame: Array, box: Box) -> Tensor:
        """For each of the two ladders, a spectrum with one channel for each gradient feature."""
        region = Box.around(box.centre, box.size * CONTEXT * self._reach)
        grey = cv2.cvtColor(crop(frame, region, SOURCE, SOURCE), cv2.COLOR_BGR2GRAY)
        source = self._window.new_tensor(grey)
        features = self._gradients(self._down @ source @ self._across.mT)
        ladders = features.view(2, STEPS, -1).mT
        return torch.fft.rfft(ladders * self._window)[:, :, None]

    def _resamplers(self, shares: Array) -> Tensor:
        """For each share, the matrix that shrinks that central part of the source to a patch."""
        steps = shares[:, None] * SOURCE / PATCH
        centres = (np.arange(PATCH) + 0.5 - PATCH / 2) * steps + SOURCE / 2 - 0.5
        distances = np.abs(centres[..., None] - np.arange(SOURCE))
        weights = np.clip(1 - distances / np.maximum(steps[..., None], 1), 0, None)
        return self._window.new_tensor(weights / weights.sum(-1, keepdims=True))
