"""One meaning for each colour of a figure."""

from typing import Any

# For the groups that a page is about: Okabe and Ito's colours, which stay distinct under colour
# blindness, and then others that are far from those.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#44DDCC", "#8B5A2B", "#E6194B", "#9F5FE8"),
    *("#7ACB2F", "#114D33", "#F032E6", "#D9CB00", "#5F7F95", "#FF9E80"),
)
# For a second grouping in the same figure, such as known groups or taxa beside subgroups.
PALE = (
    *("#C5B0D5", "#FFED6F", "#B3DE69", "#FCCDE5", "#C49C94", "#AEC7E8", "#FFBB78", "#8DD3C7"),
    *("#DBDB8D", "#FB8072", "#E0F3F8", "#BC80BD", "#CCEBC5", "#E5C494", "#80B1D3", "#F7B6D2"),
    *("#FFFFCC", "#9EDAE5", "#B5A642", "#D9C2FF"),
)
SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "pentagon")
DOUBTFUL = "x-thin-open"  # the mark of a sample unlike the training samples, and of nothing else
GREY = "#8c8c8c"
SEQUENTIAL = [[0, "#ffffff"], [1, "#0072B2"]]
DIVERGING = [[0, "#0072B2"], [0.5, "#f7f7f7"], [1, "#D55E00"]]


def style(group: int) -> dict[str, Any]:
    """The marker of a numbered group. The first 140 all differ in colour or shape."""
    return {"color": COLOURS[group % len(COLOURS)], "symbol": SHAPES[group % len(SHAPES)]}
