"""Cuts each sequence down to its target's surroundings, and has SAM 2.1 label masks."""

import argparse
import pickle
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from deeptrack_ros.boxes import overlap
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.files import written_whole
from deeptrack_ros.types import Array, Box, frame_size
from training.corpus import HELD_OUT, Clip, Photo, all_sequences, box_of_mask

MOST_FRAMES, MOST_MASKS, BACKGROUNDS = 240, 40, 8
# In pixels: the largest target that is kept, as the root of its area, and the reach around it.
TARGET_SIDE, REACH = 56, 170
TEACHER, TEACHER_SIDE = "facebook/sam2.1-hiera-tiny", 256
# A mask whose bounds overlap the true box by less is of something else.
LEAST_FIT = 0.6


class Teacher:
    def __init__(self) -> None:
        config = Sam2Config.from_pretrained(TEACHER)
        config.prompt_encoder_config.image_size = TEACHER_SIDE
        config.vision_config.backbone_feature_sizes = [[TEACHER_SIDE // s] * 2 for s in (4, 8, 16)]
        self._model = Sam2Model.from_pretrained(TEACHER, config=config).eval()

    @torch.inference_mode()
    def mask(self, frame: Array, box: Box) -> Array | None:
        zoom = TEACHER_SIDE / (1.6 * box.size.max())
        placing = np.c_[np.eye(2) * zoom, TEACHER_SIDE / 2 - box.centre * zoom]
        image = cv2.warpAffine(frame, placing, (TEACHER_SIDE,) * 2, borderMode=cv2.BORDER_REPLICATE)
        pixels = torch.tensor((image[..., ::-1] / 255 - 0.45) / 0.226).permute(2, 0, 1).float()
        corners = TEACHER_SIDE / 2 + np.outer([-0.5, 0.5], box.size * zoom)
        prompt = torch.tensor(corners).view(1, 1, 4).float()
        with torch.autocast("cpu", torch.bfloat16):
            found = self._model(pixels[None], input_boxes=prompt, multimask_output=False)
        logits = cv2.resize(found.pred_masks[0, 0, 0].float().numpy(), (TEACHER_SIDE,) * 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        mask = np.uint8(255) * (
            cv2.warpAffine(logits, placing, frame.shape[1::-1], flags=flags) > 0
        )
        return mask if overlap(np.array(box_of_mask(mask)), np.array(box)) > LEAST_FIT else None


def clip_of(sequence: Sequence, teacher: Teacher) -> Clip:
    kept = _spread(np.flatnonzero(sequence.present), MOST_FRAMES)
    taught, whole = _spread(kept, MOST_MASKS), _spread(kept, BACKGROUNDS)
    masks = sorted(sequence.footage.parent.glob("masks/*.png")) if _is_video(sequence) else []
    clip = Clip([], [])
    for number, frame in enumerate(sequence.frames()):
        if number not in kept:
            continue
        box, mask = Box(*sequence.truth[number].tolist()), None
        if masks:
            mask = np.uint8(255) * (cv2.imread(str(masks[number]), cv2.IMREAD_GRAYSCALE) > 0)
        elif number in taught:
            mask = teacher.mask(frame, box)
        clip.photos.append(_surroundings(Photo(frame, box, mask)))
        if number in whole:
            clip.backgrounds.append(frame)
    return clip


def _is_video(sequence: Sequence) -> bool:
    return isinstance(sequence.footage, Path)


def _spread(numbers: Array, most: int) -> Array:
    return numbers[np.unique(np.linspace(0, len(numbers) - 1, most).astype(int))]


def _surroundings(photo: Photo) -> Photo:
    zoom = min(1.0, TARGET_SIDE / np.sqrt(photo.box.size.prod()))
    size = np.rint(frame_size(photo.image) * zoom).astype(int)
    box = photo.box.scaled(size / frame_size(photo.image))
    left, top = np.maximum(box.centre - REACH, 0).astype(int)
    right, bottom = (box.centre + REACH).astype(int)

    def cut(array: Array) -> Array:
        small = cv2.resize(array, size.tolist(), interpolation=cv2.INTER_AREA)
        return small[top:bottom, left:right].copy()

    mask = None if photo.mask is None else cut(photo.mask)
    return Photo(cut(photo.image), box.moved(-np.array([left, top])), mask)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--everything", action="store_true", help="The held-out sequences too.")
    arguments = parser.parse_args()
    teacher = Teacher()
    for sequence in all_sequences(arguments.data):
        file = arguments.cache / f"{sequence.name}.clip"
        if not file.exists() and (arguments.everything or sequence.name not in HELD_OUT):
            clip = clip_of(sequence, teacher)
            with written_whole(file) as scratch:
                scratch.write_bytes(pickle.dumps(clip))
            print(sequence.name, sum(p.mask is not None for p in clip.photos), "masks", flush=True)


if __name__ == "__main__":
    main()
