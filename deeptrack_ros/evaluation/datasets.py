"""Finds the sequences under a folder, in the layouts in which data sets are distributed."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.annotations import (
    ABSENT,
    read_alov,
    read_boxes,
    read_flags,
    read_text,
    read_truth,
)
from deeptrack_ros.evaluation.motchallenge import read_crowd, read_info
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.media.sources import image_files, open_source

VIDEO_SUFFIXES = {".mp4", ".avi", ".mkv", ".mov", ".webm", ".mpg", ".m4v"}
TRUTH_NAME = re.compile(r"(?:groundtruth(?:_rect)?|boxes)(?:\.(\d+))?\.(?:txt|csv|tsv)", re.I)
# The images that OTB labelled, from 1, where a folder holds more.
OTB_SPANS = {
    "david": (300, 770),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
}
OTB_TIGER1_SKIPPED = 5
# LaSOT's two, and GOT-10k's.
ABSENCE_FILES = ("full_occlusion.txt", "out_of_view.txt", "absence.label")
UAV123_ATTRIBUTES = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")


def find_sequences(*roots: Path) -> list[Sequence]:
    """Every sequence in or under those folders, by name."""
    found = [sequence for root in dict.fromkeys(roots) for sequence in _under(root)]
    name, count = Counter(sequence.name for sequence in found).most_common(1)[0]
    if count > 1:
        folders = " and ".join(map(str, roots))
        raise InputError(f"{count} sequences in {folders} are named {name}; give fewer data sets")
    return sorted(found, key=lambda sequence: sequence.name)


def _under(root: Path) -> list[Sequence]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    sequences = list(_search(root.resolve()))
    if not sequences:
        raise InputError(
            f"found no sequence under {root}. One is a folder with groundtruth_rect.txt, "
            "groundtruth.txt, boxes.txt or gt/gt.txt, and a video or images."
        )
    listed = _listed_attributes(root / "index.tsv")
    return [replace(s, attributes=listed.get(s.name, s.attributes)) for s in sequences]


def _search(root: Path) -> Iterator[Sequence]:
    folders, alov_files = {}, []
    for path, subfolders, names in os.walk(root, followlinks=True):
        folder = folders[Path(path).name] = Path(path)
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        alov_files += [folder / name for name in names if name.endswith(".ann")]
        if "configSeqs.m" in names:
            subfolders.clear()
            yield from _uav123(folder)
        elif truth_files := [folder / name for name in names if TRUTH_NAME.fullmatch(name)]:
            subfolders.clear()
            # OTB's Human4 has two files, and the first is empty.
            filled = [file for file in truth_files if read_text(file).strip()] or truth_files
            yield from (_in_folder(file, numbered=len(filled) > 1) for file in filled)
        elif "gt" in subfolders and (folder / "gt/gt.txt").is_file():
            subfolders.clear()
            yield _motchallenge(folder)
    for file in alov_files:
        if file.stem not in folders:
            raise InputError(f"{file}: there is no folder of images named {file.stem} in {root}")
        yield _alov(file, folders[file.stem])


def _in_folder(truth_file: Path, numbered: bool) -> Sequence:
    """OTB, VOT, LaSOT, GOT-10k, TLP and plain folders keep the truth beside the footage."""
    folder, (truth, unlabelled) = truth_file.parent, read_truth(truth_file)
    name = folder.name + (Path(truth_file.stem).suffix if numbered else "")
    for flags_file in filter(Path.is_file, map(folder.joinpath, ABSENCE_FILES)):
        flags = read_flags(flags_file)
        _require_equal(flags_file, len(flags), len(truth))
        truth[flags] = np.nan
    tags = [file for file in sorted(folder.glob("*.tag")) if "1" in read_text(file)]
    attributes = tuple(file.stem for file in tags)

    image_folder = next(filter(Path.is_dir, (folder / "img", folder / "color")), None)
    if image_folder is None and (video := _only_video(folder)):
        _require_equal(truth_file, len(truth), _frame_count(video, len(truth)))
        return Sequence(name, video, truth, attributes, open_source(video).rate, unlabelled)

    images = image_files(image_folder or folder)
    if len(images) != len(truth) and name.lower() in OTB_SPANS:
        first, last = OTB_SPANS[name.lower()]
        images = images[first - 1 : last]
    _require_equal(truth_file, len(truth), len(images))
    skipped = OTB_TIGER1_SKIPPED if (name.lower(), len(truth)) == ("tiger1", 354) else 0
    kept = slice(skipped, None)
    return Sequence(name, images[kept], truth[kept], attributes, unlabelled=unlabelled[kept])


def _only_video(folder: Path) -> Path | None:
    videos = [file for file in folder.iterdir() if file.suffix.lower() in VIDEO_SUFFIXES]
    return videos[0] if len(videos) == 1 else None


def _frame_count(video: Path, expected: int) -> int:
    """A container's count is only an estimate, so one that differs is counted again."""
    source = open_source(video)
    return expected if source.count == expected else sum(1 for _ in source.frames)


def _motchallenge(folder: Path) -> Sequence:
    info_file = folder / "seqinfo.ini"
    if not info_file.is_file():
        raise InputError(f"{folder} has gt/gt.txt, but no seqinfo.ini to give its rate and size")
    info, video = read_info(info_file), _only_video(folder)
    images = folder / info.image_folder
    footage = video if video and not images.is_dir() else image_files(images)
    count = _frame_count(footage, info.length) if isinstance(footage, Path) else len(footage)
    if count != info.length:
        raise InputError(f"{info_file} gives {info.length} frames, but there are {count}")
    crowd, nobody = read_crowd(folder / "gt/gt.txt", info), np.full((info.length, 4), np.nan)
    return Sequence(folder.name, footage, nobody, rate=info.rate, crowd=crowd)


def _uav123(root: Path) -> Iterator[Sequence]:
    """Several sequences share one folder of images, and configSeqs.m has the span of each."""
    config = root / "configSeqs.m"
    entry = r"'name'\s*,\s*'(\w+)'.*?'startFrame'\s*,\s*(\d+)\s*,\s*'endFrame'\s*,\s*(\d+)"
    spans = {name: (int(a), int(b)) for name, a, b in re.findall(entry, read_text(config))}
    for truth_file in sorted(root.glob("anno/UAV123*/*.txt")):
        name, subset = truth_file.stem, truth_file.parent.name
        if name not in spans:
            raise InputError(f"{config} gives no frames for {name}")
        first, last = spans[name]
        folder = root / "data_seq" / subset / re.sub(r"_\d+$", "", name)
        images, truth = image_files(folder)[first - 1 : last], read_boxes(truth_file)
        _require_equal(truth_file, len(truth), len(images))
        flags_file = truth_file.parent / "att" / truth_file.name
        flags = read_flags(flags_file) if flags_file.is_file() else ()
        attributes = tuple(a for a, has in zip(UAV123_ATTRIBUTES, flags, strict=False) if has)
        yield Sequence(name, images, truth, attributes, 10.0 if "10fps" in subset else 30.0)


def _alov(truth_file: Path, folder: Path) -> Sequence:
    boxes, images = read_alov(truth_file), image_files(folder)
    first, last = min(boxes), max(boxes)
    if last > len(images):
        raise InputError(f"{truth_file} labels frame {last}, but {folder} has {len(images)} images")
    truth = np.array([boxes.get(number, ABSENT) for number in range(first, last + 1)])
    category = re.sub(r"^\d+-|_video\d+$", "", truth_file.stem)
    footage, unlabelled = images[first - 1 : last], np.isnan(truth[:, 0])
    return Sequence(truth_file.stem, footage, truth, (category,), unlabelled=unlabelled)


def _listed_attributes(index: Path) -> dict[str, tuple[str, ...]]:
    """From a table with the columns `name` and `attributes`, for data sets that ship none."""
    if not index.is_file():
        return {}
    lines = [line for line in read_text(index).splitlines() if line.strip()]
    table = csv.DictReader(lines, delimiter="\t", restval="")
    table.fieldnames = [name.strip().lower() for name in table.fieldnames or ()]
    if not {"name", "attributes"} <= set(table.fieldnames):
        raise InputError(f"{index}, line 1: expected tab-separated columns name and attributes")
    return {row["name"]: tuple(re.findall(r"[^,\s]+", row["attributes"])) for row in table}


def _require_equal(file: Path, rows: int, frames: int) -> None:
    if rows != frames:
        hint = "; a test split with only the first box cannot be scored" if rows == 1 else ""
        raise InputError(f"{file} has {rows} rows for {frames} frames{hint}")
