"""Trains the locator or the identity network, from its checkpoint if there is one."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import cv2
from torch.utils.data import DataLoader, IterableDataset

from deeptrack_ros.types import Array
from training.corpus import Corpus, load_corpus
from training.episodes import Director
from training.identity import Identity, identity_losses
from training.locator import Locator, locator_losses
from training.optimise import optimise
from training.portraits import portrait_batches
from training.samples import locator_batches


class Batches(IterableDataset):
    def __init__(
        self, corpus: Corpus, make: Callable[[Director], Iterator[dict[str, Array]]]
    ) -> None:
        self._corpus, self._make = corpus, make

    def __iter__(self) -> Iterator[dict[str, Array]]:
        # Unseeded, so that a resumed run and each worker see new scenes.
        return self._make(Director(self._corpus, Random()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=("locator", "identity"))
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument(
        "--rates", type=float, nargs=2, default=(1, 0), help="First and last share."
    )
    parser.add_argument("--workers", type=int, default=0, help="Processes that generate scenes.")
    parser.add_argument("--everything", action="store_true", help="The held-out sequences too.")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    corpus = load_corpus(arguments.data, arguments.cache, arguments.everything)
    if arguments.network == "locator":
        network = Locator(pretrained=not arguments.checkpoint.exists())
        pretrained = [*network.encoder.fine.parameters(), *network.encoder.coarse.parameters()]
        losses, batches = locator_losses, locator_batches
    else:
        network, pretrained, losses, batches = Identity(), [], identity_losses, portrait_batches
    loader = DataLoader(Batches(corpus, batches), None, num_workers=arguments.workers)
    optimise(
        network,
        losses,
        iter(loader),
        pretrained,
        arguments.checkpoint,
        arguments.minutes,
        arguments.rates,
    )


if __name__ == "__main__":
    main()
