"""A real camera that turns hard over a desk. Its measured poses say where four objects are."""

import csv

import cv2
import numpy as np
from helpers import iou
from scipy.spatial.transform import Rotation

from deeptrack_ros import Box
from deeptrack_ros.media.sources import open_source

FOCAL, CENTRE, SIZE = 517, np.array([318.6, 255.3]), np.array([640, 480])


def true_boxes(desk, first, box, poses):
    """For each frame. Each is as the object would look from the camera's place."""
    depths = cv2.imread(str(sorted((desk / "depth").iterdir())[first]), cv2.IMREAD_UNCHANGED)
    x, y = (box.centre / 2).astype(int)
    patch = depths[y - 6 : y + 7, x - 6 : x + 7]
    depth = np.median(patch[patch > 0]) / 1000
    turns, places = Rotation.from_quat(poses[:, 4:]), poses[:, 1:4]
    point = turns[first].apply(np.r_[(box.centre - CENTRE) / FOCAL, 1] * depth) + places[first]
    seen = turns.inv().apply(point - places)
    return [Box.around(p[:2] / p[2] * FOCAL + CENTRE, box.size * depth / p[2]) for p in seen]


def follow_objects(tracker, desk):
    """The share of in-view frames that are held, and of reported boxes that are wrong."""
    frames = [frame.image for frame in open_source(desk / "video.mp4").frames]
    poses = np.loadtxt(desk / "poses.csv", delimiter=",", skiprows=1)
    held, wrong = [], []
    for row in csv.DictReader((desk / "objects.csv").read_text().splitlines()):
        first, box = int(row["frame"]) - 1, Box(*(float(row[name]) for name in "xywh"))
        truth = true_boxes(desk, first, box, poses)
        for numbers in (range(first + 1, len(frames)), range(first - 1, -1, -1)):
            tracker.init(frames[first], box)
            for number in numbers:
                estimate, true = tracker.update(frames[number]), truth[number]
                overlap = iou(estimate.box, true)
                if (np.abs(true.centre - SIZE / 2) < (SIZE - true.size) / 2).all():
                    held.append(estimate.visible and overlap >= 0.3)
                if estimate.visible:
                    wrong.append(overlap == 0)
    return np.mean(held), np.mean(wrong)


def test_objects_are_held_through_hard_turns(fusion, footage):
    held, wrong = follow_objects(fusion, footage.parent / "rgbd/desk")
    assert held >= 0.95
    assert wrong <= 0.02
