from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

NAME = "deeptrack_ros"


def listed(name: str) -> list[str]:
    return Path(__file__).resolve().with_name(name).read_text().split()


setup(
    name=NAME,
    version="0.1.0",
    description="Follows one target in camera images, and says when it is gone.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "trackers/fusion/weights/*", "media/vision_msgs/*.msg"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    install_requires=listed("requirements.txt"),
    extras_require={"papers": listed("requirements-papers.txt"), "test": ["pytest"]},
    entry_points={
        "console_scripts": [
            f"bag_player = {NAME}.ros.bag_player:main",
            f"deeptrack = {NAME}.cli.main:main",
            f"select_roi = {NAME}.ros.select_roi:main",
            f"tracker_node = {NAME}.ros.tracker_node:main",
            f"video_publisher = {NAME}.ros.video_publisher:main",
        ]
    },
)
