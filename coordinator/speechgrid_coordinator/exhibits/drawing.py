"""One look for all figures, and their rendering. pyplot is never loaded."""

import io
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from speechgrid_coordinator.exhibits.findings import Figure

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

Canvas: TypeAlias = "matplotlib.figure.Figure"

DPI = 180
# Okabe and Ito's colours, which readers who confuse red and green can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
GREY = "#6b7280"
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # $x$ is a word
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place saves measuring every tick
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "lines.linewidth": 1.5,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.5,
    "legend.labelspacing": 0.2,
}
# In inches. Fixed margins cost nothing, while a layout engine draws each figure twice.
WIDTH, PANEL_HEIGHT, LEFT, RIGHT, TOP, BOTTOM, GAP = 8.0, 2.0, 0.7, 0.55, 0.65, 0.55, 0.62


def as_png(figure: Figure) -> bytes:
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure as Drawing
    from PIL import Image

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = FigureCanvasAgg(Drawing(figsize=figure.inches, dpi=DPI))
        figure.draw(canvas.figure)
        canvas.draw()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")
    buffer = io.BytesIO()
    pixels.save(buffer, "png", compress_level=3, dpi=(DPI, DPI))
    return buffer.getvalue()


def size_for(count: int) -> tuple[float, float]:
    rows = -(-count // 2)
    return WIDTH, TOP + BOTTOM + rows * (PANEL_HEIGHT + GAP) - GAP


def panels(canvas: Canvas, titles: Sequence[str], x: str, y: str, *, same_scale: bool = True) -> "list[Axes]":
    """Two abreast, on a canvas of `size_for` as many."""
    width, height = size_for(len(titles))
    columns = min(2, len(titles))
    grid = canvas.add_gridspec(
        -(-len(titles) // 2),
        columns,
        left=LEFT / width,
        right=1 - RIGHT / width,
        top=1 - TOP / height,
        bottom=BOTTOM / height,
        hspace=GAP / PANEL_HEIGHT,
        wspace=0.28,
    )
    made: list[Axes] = []
    for at, title in enumerate(titles):
        axes = canvas.add_subplot(grid[at], sharey=made[0] if made and same_scale else None)
        axes.set_title(shortened(title, 110 // columns))
        axes.set_xlabel(x if at >= len(titles) - columns else "")
        axes.set_ylabel("" if at % columns else y)
        axes.grid(axis="y")
        made.append(axes)
    return made


def legend(canvas: Canvas) -> None:
    """One for all panels, above them."""
    lines: dict[str, Any] = {}
    for axes in canvas.axes:
        handles, labels = axes.get_legend_handles_labels()
        lines |= dict(zip(labels, handles, strict=True))
    if lines:
        canvas.legend(lines.values(), lines.keys(), loc="upper center", ncols=min(len(lines), 5))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
