"""The comparison of images is strict enough."""

from baselines import TOLERANCE
from matplotlib.figure import Figure
from matplotlib.testing.compare import compare_images


def test_one_changed_digit_fails_even_on_the_largest_image(tmp_path):
    for digit in "68":
        figure = Figure(figsize=(8.27, 11.69))
        figure.text(0.5, 0.5, f"≤ 2.4{digit}", fontsize=7)
        figure.savefig(tmp_path / f"{digit}.png")
    assert compare_images(str(tmp_path / "6.png"), str(tmp_path / "8.png"), TOLERANCE) is not None
