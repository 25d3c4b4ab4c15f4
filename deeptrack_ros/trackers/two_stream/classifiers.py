"""The second paper's two ways to tell target from background. Each returns log-odds."""

import warnings
from typing import Protocol

import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from torch import Tensor, nn

SVM_PENALTY = 1.0
# An SVM's margin is not a probability. At this slope, a sample on the margin gets 0.95.
LOG_ODDS_A_MARGIN = 3.0
HIDDEN = 128
FIRST_EPOCHS, LATER_EPOCHS = 40, 5


class Classifier(Protocol):
    def fit(self, features: Tensor, is_target: Tensor) -> None: ...

    def __call__(self, features: Tensor) -> Tensor: ...


class Svm:
    def __init__(self, seed: int) -> None:
        self._svm = LinearSVC(C=SVM_PENALTY, dual=True, tol=0.1, max_iter=50, random_state=seed)

    def fit(self, features: Tensor, is_target: Tensor) -> None:
        with warnings.catch_warnings():  # Stopping early is what bounds a frame's time.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self._svm.fit(features.cpu().numpy(), is_target.cpu().numpy())
        self._weights = features.new_tensor(self._svm.coef_[0])

    def __call__(self, features: Tensor) -> Tensor:
        return LOG_ODDS_A_MARGIN * (features @ self._weights + float(self._svm.intercept_[0]))


class FullyConnected:
    """Three layers that end in two classes, and go on from where the last `fit` left them."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._layers = nn.Sequential()

    def fit(self, features: Tensor, is_target: Tensor) -> None:
        with torch.inference_mode(False), torch.enable_grad():
            features, classes = features.clone(), is_target.long()
            epochs = LATER_EPOCHS if self._layers else FIRST_EPOCHS
            if not self._layers:
                self._build(features.shape[1], features.device)
            for _ in range(epochs):
                self._optimiser.zero_grad()
                logits = self._layers(features)
                nn.functional.cross_entropy(logits, classes, label_smoothing=0.05).backward()
                self._optimiser.step()

    def __call__(self, features: Tensor) -> Tensor:
        background, target = self._layers(features).T
        return target - background

    def _build(self, inputs: int, device: torch.device) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self._seed)
            self._layers = nn.Sequential(
                nn.Linear(inputs, HIDDEN),
                nn.ReLU(),
                nn.Linear(HIDDEN, HIDDEN),
                nn.ReLU(),
                nn.Linear(HIDDEN, 2),
            ).to(device)
        self._optimiser = torch.optim.AdamW(self._layers.parameters(), lr=2e-3)
