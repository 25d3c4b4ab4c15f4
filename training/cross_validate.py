"""Measures fusion so that each sequence meets a box network that was not trained on it."""

import argparse
from collections import defaultdict
from pathlib import Path

from deeptrack_ros.evaluation import report
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.entrants import entrants_of
from deeptrack_ros.evaluation.plots import save_plots
from deeptrack_ros.evaluation.protocols import trials_of
from deeptrack_ros.evaluation.runner import Job, run_jobs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path)
    parser.add_argument("weights", type=Path, nargs=2, help="From --hold-out 0 and --hold-out 1.")
    parser.add_argument("--tracker", nargs="+", default=["fusion"], help="As in deeptrack eval.")
    parser.add_argument("--protocol", nargs="+", default=["ope"])
    parser.add_argument("--peer-weights", type=Path)
    parser.add_argument("--frames", type=int)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--output", type=Path, default=Path("results"))
    arguments = parser.parse_args()

    dataset, jobs = find_sequences(arguments.sequences), []
    for index, sequence in enumerate(dataset):
        settings = {"box_weights": arguments.weights[index % 2]}
        jobs += [
            Job(entrant, trial, arguments.output / "boxes", arguments.frames)
            for protocol in arguments.protocol
            for trial in trials_of(protocol, sequence, dataset, arguments.frames)
            for label in arguments.tracker
            for entrant in entrants_of(label, settings, arguments.seeds, arguments.peer_weights)
        ]
    run_jobs(jobs, arguments.jobs)

    results = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        results[job.trial.protocol][job.entrant.label].append((job.trial, job.track()))
    for protocol, by_label in results.items():
        summaries = {label: report.summarise(tracks) for label, tracks in by_label.items()}
        print(*report.tables(protocol, summaries, by_sequence=True), sep="\n\n", end="\n\n")
        if protocol != "interruption":
            save_plots(protocol, summaries, arguments.output)


if __name__ == "__main__":
    main()
