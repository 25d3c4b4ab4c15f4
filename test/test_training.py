"""A few steps of each stage of training, on generated data."""

import itertools
import json
import shutil
from random import Random

import numpy as np
import pytest
import torch
from helpers import ROOT, box, follow, frame, mean_iou

from deeptrack_ros import Box, create_tracker
from deeptrack_ros.media import scene
from deeptrack_ros.trackers.fusion.confidence import CUES, ConfidenceModel
from deeptrack_ros.trackers.fusion.phase import Phase
from training.calibrate import Runs, fit
from training.corpus import Clip, Corpus, Photo, box_of_mask
from training.episodes import Director
from training.export import export
from training.identity import Identity, identity_losses
from training.locator import Locator, locator_losses
from training.optimise import optimise
from training.portraits import portrait_batches
from training.samples import SEARCH_SIDE, _mirrored, locator_batches, locator_sample


@pytest.fixture
def director():
    def photo(number):
        image = scene.render(number)
        mask = np.uint8(255) * (image != scene.render(270)).any(2)
        image, mask = (np.repeat(array[::2, ::2], 2, 0) for array in (image, mask))
        return Photo(image, box_of_mask(mask), mask)

    photos = [photo(number) for number in range(0, 60, 10)]
    return Director(Corpus([Clip(photos, [frame(270)])], photos, photos), Random(0))


def test_a_samples_mask_lies_in_its_box_also_when_mirrored(director):
    samples = [locator_sample(director) for _ in range(40)]
    shares = []
    for sample in [*samples, *map(_mirrored, samples)]:
        if sample["target"].max() == 1:
            x, y, w, h, _ = sample["described"].reshape(-1, 5)[sample["target"].argmax()]
            steps = np.arange(2, SEARCH_SIDE, 4)
            inside = np.outer(np.abs(steps - y) < h / 2 + 4, np.abs(steps - x) < w / 2 + 4)
            shares.append(sample["mask"][inside].sum() / sample["mask"].sum())
    assert len(shares) > 40
    assert min(shares) > 0.95


@pytest.mark.parametrize(
    ("kind", "losses", "batches"),
    [(Locator, locator_losses, locator_batches), (Identity, identity_losses, portrait_batches)],
)
def test_a_few_steps_lower_the_loss(director, tmp_path, kind, losses, batches):
    torch.manual_seed(0)
    batch = {name: torch.from_numpy(array[:6]) for name, array in next(batches(director)).items()}
    network = kind()
    before = sum(losses(network, batch).values()).item()
    optimise(network, losses, itertools.repeat(batch, 8), [], tmp_path / "saved.pt", 60, (9, 9))
    assert sum(losses(network, batch).values()).item() < 0.9 * before


def test_the_checkpoints_export_to_the_shipped_networks(tmp_path, fusion):
    networks = Locator(), Identity()
    for network, name in zip(networks, ("locator", "identity"), strict=True):
        network.load_state_dict(torch.load(ROOT / f"training/checkpoints/{name}.pt"))
    export(*networks, tmp_path)
    shutil.copy(ROOT / "deeptrack_ros/trackers/fusion/weights/confidence.json", tmp_path)
    trackers = create_tracker(device="cpu", fusion_weights=tmp_path), fusion
    exported, shipped = (follow(t, map(frame, range(12)), Box(*box(0))) for t in trackers)
    assert mean_iou(exported, [estimate.box for estimate in shipped]) > 0.99


def test_the_fit_recovers_a_known_probability(tmp_path):
    random, count = np.random.default_rng(0), 8000
    cues = random.normal(0, 1, (count, len(CUES)))
    cues[:, [CUES.index("distractor"), CUES.index("lineage")]] = 0, 1
    truth = 1 / (1 + np.exp(-2 * cues[:, CUES.index("target")]))
    verdicts, contexts = random.random(count) < truth, np.resize(["staying", "returning"], count)
    file = tmp_path / "confidence.json"
    file.write_text(
        json.dumps(
            fit(Runs(cues, verdicts.astype(int), np.arange(count), contexts, np.zeros(count, bool)))
        )
    )
    model = ConfidenceModel(file)
    scores = [model.scores(row[None], Phase.CLEAR)[0] for row in cues[:300]]
    assert np.abs(scores - truth[:300]).mean() < 0.06
