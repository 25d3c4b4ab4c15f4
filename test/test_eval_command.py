import json
import shutil
from pathlib import Path

import cv2
import pytest
from helpers import box, follow, frame, rows_of, write_images

from deeptrack_ros.cli.main import main
from deeptrack_ros.evaluation.entrants import entrants_of


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, numbers in {"near": range(10), "far": range(40, 52)}.items():
        write_images(tmp_path / "data" / name / "img", numbers)
        (tmp_path / "data" / name / "groundtruth_rect.txt").write_text(rows_of(numbers))
    (tmp_path / "data/index.tsv").write_text("name\tattributes\nnear\tSV\n")


def evaluate(arguments, dataset="data", protocol="ope"):
    assert main(["eval", str(dataset), *arguments.split()]) == 0
    return json.loads(Path("results/report.json").read_text())["protocols"][protocol]


def stored():
    return {file: file.stat().st_mtime_ns for file in Path("results/boxes").rglob("*.csv")}


def test_report_plots_and_resuming(dataset, capsys):
    report = evaluate("--seeds 2 --jobs 2")["fusion"]
    assert report["overall"]["auc"] > 0.7
    assert report["overall"]["cpu_ms"] > 0
    assert report["attributes"]["SV"] == report["sequences"]["near"]
    assert f"{report['overall']['auc']:.3f}" in capsys.readouterr().out
    for plot in ("success", "precision", "survival", "reliability"):
        assert cv2.imread(f"results/ope_{plot}.png").std() > 10

    before = stored()
    interrupted = min(before)
    interrupted.unlink()
    assert evaluate("--seeds 2")["fusion"]["overall"]["auc"] == report["overall"]["auc"]
    assert [file for file, time in stored().items() if before[file] != time] == [interrupted]

    evaluate("--tracker fusion:lost_after=2")
    assert len(stored()) == len(before) + 2


def test_stored_boxes_score_the_same_as_published_ones_and_are_not_mixed(dataset, capsys):
    auc = evaluate("")["fusion"]["overall"]["auc"]
    shutil.copytree(min(stored()).parent, "mine")
    assert evaluate("--published mine")["mine"]["overall"]["auc"] == auc

    Path("data/near/groundtruth_rect.txt").write_text(rows_of(range(1, 11)))
    assert main(["eval", "data"]) == 1
    assert "is from other footage or labels" in capsys.readouterr().err


def test_a_file_of_names_chooses_from_several_folders(dataset, capsys):
    shutil.copytree("data/near", "more/other")
    Path("mine").mkdir()
    for name in ("near", "far", "other"):
        shutil.copy(next(Path().glob(f"*/{name}/*.txt")), f"mine/{name}.txt")
    Path("names.txt").write_bytes(b"\xef\xbb\xbf# Held out\r\n\r\nFAR;\r\n oth*\r\n")
    report = evaluate("more --published mine --sequences @names.txt")
    assert list(report["mine"]["sequences"]) == ["far", "other"]

    Path("names.txt").write_text("far\nnaer\n")
    assert main(["eval", "data", "--sequences", "@names.txt"]) == 1
    assert "names.txt, line 2" in capsys.readouterr().err


def test_any_file_in_a_folder_of_weights_changes_the_recipe(tmp_path):
    digests = set()
    for name, content in {"a": "old", "b": "old", "c": "new"}.items():
        (tmp_path / name / "deep").mkdir(parents=True)
        (tmp_path / name / "deep/network.onnx").write_text(content)
        [entrant] = entrants_of("hcft", {"weights_dir": tmp_path / name}, 1, None)
        digests.add(entrant.recipe["files"])
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--tracker nano", "nano needs --peer-weights"),
        ("--tracker hcft:bakbone=vgg16", "did you mean 'backbone'?"),
        ("--tracker fusion:threads=many", "threads must be a whole number"),
        ("--backbone vgg16", "none of the chosen trackers has the setting backbone"),
        ("--sequences naer", "did you mean 'near'?"),
        ("--protocol interruption", "first 195 frames"),
        ("--protocol crowd", "MOTChallenge"),
        ("--output data", "holds other files"),
        ("--published data/near", "has no file named for a sequence"),
    ],
)
def test_mistakes_are_named(dataset, capsys, arguments, complaint):
    assert main(["eval", "data", *arguments.split()]) == 1
    assert complaint in capsys.readouterr().err


def test_published_boxes_get_their_known_scores(dataset, footage):
    known = {
        "Struck": (0.423, 0.576),
        "HCFT": (0.569, 0.865),
        "ECO": (0.640, 0.878),
        "MDNet": (0.658, 0.920),
        "SiamRPN++": (0.668, 0.891),
    }
    report = evaluate(f"--published {footage.parent / 'published'}", footage)
    for name, scores in known.items():
        overall = report[name]["overall"]
        assert (overall["auc"], overall["precision"]) == pytest.approx(scores, abs=0.002)


@pytest.mark.skipif(not hasattr(cv2, "TrackerVit"), reason="needs a recent opencv-contrib")
def test_peers_follow_an_easy_face(dataset, footage):
    peers = f"--tracker csrt kcf nano vit --peer-weights {footage.parent / 'peers'}"
    report = evaluate(f"{peers} --sequences Man --frames 20", footage)
    assert [name for name in report if report[name]["overall"]["auc"] > 0.6] == peers.split()[1:5]


@pytest.mark.skipif(not hasattr(cv2, "TrackerVit"), reason="needs a recent opencv-contrib")
@pytest.mark.parametrize("name", ["nano", "vit"])
def test_a_peer_with_a_score_is_not_visible_on_a_blank_frame(footage, name):
    tracker = entrants_of(name, {}, 1, footage.parent / "peers")[0].create()
    _, seen, blank = follow(tracker, [frame(60), frame(60), frame(60) * 0], box(60))
    assert (seen.visible, blank.visible) == (True, False)
    assert blank.score < seen.score < 1
