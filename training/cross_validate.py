"""`deeptrack eval`, where `fusion` scores each clip with a confidence model that never saw it."""

import argparse
import logging
import shutil
from dataclasses import replace
from pathlib import Path

from deeptrack_ros.cli import evaluate
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.entrants import Entrant
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.trackers.fusion.loading import weights_folder
from deeptrack_ros.trackers.settings import FusionSettings
from training.calibrate import calibrate
from training.corpus import HELD_OUT

FOLDS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    evaluate.add_arguments(parser)
    parser.add_argument("--runs", type=Path, nargs="+", required=True, help="From training.record.")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    crowds = [clip.name for clip in find_sequences(*arguments.datasets) if clip.crowd]
    networks = weights_folder(FusionSettings(fusion_weights=arguments.fusion_weights or ""))
    folders = {}
    for fold in range(FOLDS):
        left_out = [*crowds[fold::FOLDS], *sorted(HELD_OUT)[fold::FOLDS]]
        folder = Path(f"{arguments.output}-weights") / str(fold)
        shutil.copytree(networks, folder, dirs_exist_ok=True)
        calibrate(arguments.runs, folder / "confidence.json", left_out)
        folders |= dict.fromkeys(left_out, str(folder))

    def for_trial(entrant: Entrant, trial: Trial) -> Entrant:
        if entrant.name != "fusion":
            return entrant
        settings = dict(entrant.settings) | {"fusion_weights": folders[trial.sequence.name]}
        return replace(entrant, settings=tuple(settings.items()))

    evaluate.run(arguments, for_trial)


if __name__ == "__main__":
    main()
