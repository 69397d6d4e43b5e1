"""One look for all figures, and their rendering. pyplot is never loaded."""

import io
import warnings
from collections.abc import Sequence
from math import nan
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from speechgrid_coordinator.exhibits.entries import Row, ends
from speechgrid_coordinator.exhibits.findings import Figure

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

Canvas: TypeAlias = "matplotlib.figure.Figure"

DPI = 180
LEGEND_LETTERS = 125  # across the figure
# No colour is in two of these sets, so each keeps its meaning throughout a report.
SYSTEM_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's
ROLE_COLOURS = {"train": "#332288", "dev": "#999933", "test": "#44aa99", "gibberish": "#882255"}
PRUNING_COLOURS = ("#cc3311", "#117733", "#ddaa33", "#33bbee", "#ee3377", "#664422", "#88aa00")
SUPPORT_COLOURS = ("#3f007d", "#9e7cc8", "#6a3fa3", "#c4b0e0")  # from the most speakers
INK, GREY = "#1f2430", "#6b7280"
# Without dates or random ids, a figure's files are the same each time.
VECTOR_METADATA: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # $x$ is a word
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "speechgrid",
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
    "ytick.left": False,  # the grid marks them
    "xtick.labelcolor": "black",
    "lines.linewidth": 1.5,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.5,
    "legend.labelspacing": 0.2,
}
# In inches. Fixed margins cost nothing, while a layout engine draws each figure twice.
WIDTH, PANEL_HEIGHT, LEFT, RIGHT, TOP, BOTTOM, GAP = 8.0, 2.0, 0.7, 0.55, 0.65, 0.55, 0.62


def rendered(figure: Figure, vectors: bool = True) -> dict[str, bytes]:
    """Its files, by their suffixes."""
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure as Drawing
    from PIL import Image

    files = {suffix: io.BytesIO() for suffix in ("png", *(VECTOR_METADATA if vectors else ()))}
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = FigureCanvasAgg(Drawing(figsize=figure.inches, dpi=DPI))
        figure.draw(canvas.figure)
        canvas.draw()
        pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")
        pixels.save(files["png"], "png", compress_level=1, dpi=(DPI, DPI))
        for suffix in files.keys() - {"png"}:
            canvas.figure.savefig(files[suffix], format=suffix, metadata=VECTOR_METADATA[suffix])
    return {suffix: file.getvalue() for suffix, file in files.items()}


def curve(
    axes: "Axes",
    x: Sequence[float],
    rows: Sequence[Row],
    column: str,
    scale: float = 1,
    band: bool = True,
    **style: Any,
) -> None:
    """A column of tidy rows with its 95% interval, as a band or, for a lone point, a bar."""
    value, low, high = ([scale * row.get(name, nan) for row in rows] for name in (column, *ends(column)))
    axes.plot(x, value, marker="o", **style)
    if not band:
        return
    if len(x) > 1:
        axes.fill_between(x, low, high, color=style["color"], alpha=0.13, linewidth=0)
    else:
        axes.vlines(x, low, high, color=style["color"], alpha=0.35, linewidth=3)


def plain_log(axes: "Axes", along: Literal["x", "y"]) -> None:
    """A logarithmic axis would write its powers as mathematics, which is switched off."""
    axes.set(**{f"{along}scale": "log"})
    axis = axes.xaxis if along == "x" else axes.yaxis
    axis.set_major_formatter("{x:g}")
    axis.minorticks_off()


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
        axes.locator_params(nbins=5)
        axes.xaxis.set_label_coords(0.5, -0.3 / PANEL_HEIGHT)
        axes.yaxis.set_label_coords(-0.47 / (axes.get_position().width * width), 0.5)
        made.append(axes)
    return made


def legend(canvas: Canvas) -> None:
    """One for all panels, above them."""
    lines: dict[str, Any] = {}
    for axes in canvas.axes:
        handles, labels = axes.get_legend_handles_labels()
        lines |= dict(zip(labels, handles, strict=True))
    if lines:
        columns = min(len(lines), max(1, LEGEND_LETTERS // (max(map(len, lines)) + 8)))
        canvas.legend(lines.values(), lines.keys(), loc="upper center", ncols=columns)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
