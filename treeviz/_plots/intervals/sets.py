"""Class sets: how many classes they hold, and how often the true one, for each class."""

from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_bars, write_column
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import Row, place_rows
from treeviz._plots.charts.series import RowValues, next_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz.compute import Intervals
from treeviz.compute._intervals.coverage import class_members, coverage_among, mean_set_sizes


def draw_sets(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels, result = style.labels, comparison.first
    xlabel = labels.say("intervals.axis_set_size", bounds=words.bounds_name(labels, result))
    ylabel = labels.say("intervals.axis_predicted_class" if result._true is None else "intervals.axis_true_class")
    begin(ax, style, Picture("class sets", y="the likeliest class" if result._true is None else "the true class"))
    (series_style,) = next_styles(ax, style, drawing, comparison.keys, comparison.names(labels))
    rows = [Row(labels.target(target)) for target in result._targets]
    y = place_rows(ax, style, [*rows, Row(labels.say("intervals.row_all"), bold=True)])
    draw_bars(ax, style, y, [RowValues(mean_set_sizes(result), series_style)])

    notes = words.caveats(labels, comparison)
    if result._true is not None and not result._is_self_calibrated:
        shares = coverage_among(result, class_members(result)).share
        write_column(ax, style, y, words.percents(labels, shares), bold=[len(y) - 1])
        notes.insert(0, labels.say("intervals.note_set_coverage"))
    ax.update_datalim([(min(len(rows), 2), 0)], updatey=False)
    number_axis(ax.xaxis, style)
    finish(ax, style, drawing, xlabel, ylabel, notes)
