"""The example, against the same filters in numpy."""

from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from support import BUILD, PROJECT, SANITIZED, needs_xrt, run, weft

SOBEL = np.outer([1, 2, 1], [-1, 0, 1])


def correlate(image, weights):
    return np.einsum("yxij,ij->yx", sliding_window_view(image, (3, 3)), weights)


def edges_of(color):
    gray = np.pad(color.astype(int) @ [77, 150, 29] // 256, 2, "edge")
    blurred = (correlate(gray, np.outer([1, 2, 1], [1, 2, 1])) + 8) // 16
    length = np.sqrt(correlate(blurred, SOBEL) ** 2 + correlate(blurred, SOBEL.T) ** 2)
    return np.minimum(length, 255).astype(np.uint8)


def read_image(path):
    _, size, _, pixels = Path(path).read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return (
        np.frombuffer(pixels, np.uint8)
        .reshape(height, width, -1)
        .squeeze(axis=2 if len(pixels) == width * height else ())
    )


def run_filter(content, **options):
    Path("in").write_bytes(content)
    weft("pack", *sorted((PROJECT / "examples/kernels").glob("*.dot")), "-o", "k.xclbin")
    return weft("emulate", BUILD / "examples/filter", "k.xclbin", "in", "out.pgm", **options)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (5, 64), (33, 65), (301, 200)])
def test_tiles_join_into_the_whole_filtered_image(width, height):
    color = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    run_filter(b"P6 %d %d 255\n" % (width, height) + color.tobytes())
    assert_array_equal(read_image("out.pgm"), edges_of(color))


GRAY = np.random.default_rng(1).integers(0, 256, (70, 9), np.uint8)
ENCODINGS = {
    "binary": b"P5\n# a comment\n9 70\n255\n" + GRAY.tobytes(),
    "deep": b"P5 9 70 65535\n" + (GRAY.astype(int) * 257).astype(">u2").tobytes(),
    "plain": b"P2\r\n9 70\r\n255\r\n" + " ".join(map(str, GRAY.flat)).encode(),
    "plain_color": b"P3 9 70 255 " + " ".join(map(str, GRAY.repeat(3))).encode(),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_kind_of_pgm_and_ppm_is_read(encoding):
    run_filter(ENCODINGS[encoding])
    assert_array_equal(read_image("out.pgm"), edges_of(np.dstack([GRAY] * 3)))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"GIF89a", "not a PGM"), (b"P5 0 1 255 ", "from 1 to"), (b"P5 2 2 255 abc", "cut short")],
)
def test_a_bad_image_is_named(content, message):
    stderr = run_filter(content, status=2).stderr
    assert stderr.startswith("filter: in: ")
    assert message in stderr


@needs_xrt
@pytest.mark.skipif(SANITIZED, reason="the other tests run the same on smaller images")
def test_the_demo_records_replays_and_filters_its_scene():
    Path("build").mkdir()
    for folder in ("bin", "examples"):
        Path("build", folder).symlink_to(BUILD / folder)
    shown = run(PROJECT / "examples/demo.sh", "build").stdout
    assert "\n$ weft replay demo.weft\n" in shown
    assert "24 of 24 frames could be verified" in shown
    edges = read_image("build/demo/edges.pgm")
    assert_array_equal(edges, edges_of(read_image("build/demo/cloth.ppm")))
    assert edges.max() == 255
