"""The compiled walk behind `dependence`: it takes a range of rows and a block of the grid down each tree.

Indices are cast to unsigned where it matters for speed, which spares numba's test for a negative one.
"""

from typing import Annotated, Any

import numpy as np

from treeviz._kernels.jit import Floats, Indices, Ints, Matrix, OutHypercube, OutIntMatrix, array, helper, kernel
from treeviz._kernels.nodes import CATEGORICAL, Nodes, column_of, goes_right, is_leaf

NOT_PLOTTED = -1  # in place of a column's axis

# The fields of a stack entry: three ranges, each a start and then an end, and the node that they have reached.
_FIRST_AXIS, _SECOND_AXIS, _ROWS, _NODE = 0, 2, 4, 6
N_FIELDS = _NODE + 1


@helper
def _partition(
    node: Any, sets: np.ndarray, values: np.ndarray, source: Any, order: np.ndarray, line: Any, start: int, end: int
) -> Any:
    """Move the members of `order[line, start:end]` that go left to the front; returns where the others start.

    A member's value is `values[source, member]`. Every member is swapped, as a branch would be mispredicted.
    """
    middle, own = np.uint64(start), np.uint64(line)
    for position in range(start, end):
        member = order[own, np.uint64(position)]
        order[own, np.uint64(position)] = order[own, middle]
        order[own, middle] = member
        middle += np.uint64(not goes_right(node, values[np.uint64(source), member], sets))
    return np.int64(middle)


@helper
def _crossing(grid: np.ndarray, grid_row: int, threshold: float, start: int, end: int) -> int:
    """The first of some rising or falling grid points to lie across the threshold from `start`, or else `end`."""
    starts_above = grid[grid_row, start] > threshold
    low, high = start + 1, end
    while low < high:
        probe = (low + high) >> 1
        if (grid[grid_row, np.uint64(probe)] > threshold) == starts_above:
            low = probe + 1
        else:
            high = probe
    return low


@helper
def _weight_of(weights: np.ndarray, order: np.ndarray, start: int, end: int) -> float:
    if not len(weights):
        return np.float64(end - start)
    total = 0.0
    for position in range(start, end):
        total += weights[order[_ROWS // 2, np.uint64(position)]]
    return total


@helper
def _add_at_corners(
    amount: float,
    output: Any,
    stack: np.ndarray,
    entry: Any,
    end_row: int,
    order: np.ndarray,
    ordered: tuple[Any, Any],
    differences: np.ndarray,
) -> None:
    """For the blocks of the grid that a stack entry holds, and its rows up to `end_row`."""
    n_curves, n_first, n_second, _ = differences.shape
    first, first_end = stack[entry, _FIRST_AXIS], stack[entry, _FIRST_AXIS + 1]
    second_start, second_end = stack[entry, _SECOND_AXIS], stack[entry, _SECOND_AXIS + 1]
    # An ordered range is one run of cells; otherwise each cell is a run of its own.
    first_run = first_end - first if ordered[0] else 1
    second_run = second_end - second_start if ordered[1] else 1
    while first < first_end:  # a range with a step would divide to find its length
        first_low = np.uint64(order[0, np.uint64(first)])
        first_high = first_low + np.uint64(first_run)
        second = second_start
        while second < second_end:
            second_low = np.uint64(order[1, np.uint64(second)])
            second_high = second_low + np.uint64(second_run)
            for position in range(stack[entry, _ROWS], end_row):
                curve = order[_ROWS // 2, np.uint64(position)] if n_curves > 1 else np.uint32(0)
                differences[curve, first_low, second_low, output] += amount
                if first_high < np.uint64(n_first):
                    differences[curve, first_high, second_low, output] -= amount
                if second_high < np.uint64(n_second):
                    differences[curve, first_low, second_high, output] -= amount
                    if first_high < np.uint64(n_first):
                        differences[curve, first_high, second_high, output] += amount
            second += second_run
        first += first_run


@kernel
def add_differences(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    outputs: Ints,
    values: Matrix,
    by_column: Matrix,
    weights: Floats,
    leaf_counts: Floats,
    axis_of: Ints,
    grid_row_of: Ints,
    grid: Matrix,
    n_ordered: Ints,
    root_ranges: Ints,
    order: Annotated[np.ndarray, array(np.uint32, 2, written=True)],
    stack: OutIntMatrix,
    differences: OutHypercube,
) -> None:
    """Add each leaf to `differences`, (curves, first axis, second axis, outputs), at the corners of its blocks.

    `root_ranges` are the three ranges of a stack entry. On each axis they hold only ordered points, or only others.
    They index the three lines of `order`, which come as 0, 1, 2… and which the splits reorder. `stack` is scratch.
    """
    n_curves = len(differences)
    ordered = root_ranges[_FIRST_AXIS] < n_ordered[0], root_ranges[_SECOND_AXIS] < n_ordered[1]
    for tree in range(len(roots)):
        for field in range(_NODE):
            stack[0, field] = root_ranges[field]
        stack[0, _NODE] = roots[tree]
        top = 0
        while top >= 0:
            entry, next_entry = np.uint64(top), np.uint64(top + 1)
            node = nodes[np.uint64(stack[entry, _NODE])]
            if is_leaf(node):
                leaf, start, end = np.uint64(stack[entry, _NODE]), stack[entry, _ROWS], stack[entry, _ROWS + 1]
                weight = 1.0
                if n_curves == 1:  # one weight stands for all the rows
                    weight = leaf_counts[leaf] if len(leaf_counts) else _weight_of(weights, order, start, end)
                    end = start + 1
                for own_output in range(values.shape[1]):
                    amount, output = weight * values[leaf, own_output], np.uint64(outputs[tree] + own_output)
                    _add_at_corners(amount, output, stack, entry, end, order, ordered, differences)
                top -= 1
                continue

            column = column_of(node)
            axis = axis_of[column]
            if axis == NOT_PLOTTED and len(leaf_counts):  # the rows are counted, and need no dividing
                for field in range(_NODE):
                    stack[next_entry, field] = stack[entry, field]
                stack[next_entry, _NODE] = node.left
                stack[entry, _NODE] = node.left + 1
                top += 1
                continue

            # The split divides one of the ranges at `middle`, into a front and a back.
            start_field = np.uint64(_ROWS if axis == NOT_PLOTTED else 2 * axis)
            end_field = start_field + np.uint64(1)
            start, end = stack[entry, start_field], stack[entry, end_field]
            front_child, back_child = np.int64(node.left), np.int64(node.left) + 1
            if axis == NOT_PLOTTED and not node.key & CATEGORICAL:  # apart, so that the compiler drops this test
                middle = _partition(node, sets, by_column, np.int64(column), order, np.int64(_ROWS // 2), start, end)
            elif axis == NOT_PLOTTED or not (ordered[1] if axis else ordered[0]):
                compared, source = by_column, np.int64(column)
                if axis != NOT_PLOTTED:
                    compared, source = grid, grid_row_of[column]
                middle = _partition(node, sets, compared, source, order, np.int64(start_field) >> 1, start, end)
            else:
                middle = _crossing(grid, grid_row_of[column], node.threshold, start, end)
                if grid[grid_row_of[column], start] > node.threshold:
                    front_child, back_child = back_child, front_child

            if middle == end:
                stack[entry, _NODE] = front_child
            elif middle == start:
                stack[entry, _NODE] = back_child
            else:
                for field in range(_NODE):
                    stack[next_entry, field] = stack[entry, field]
                stack[next_entry, end_field] = middle
                stack[next_entry, _NODE] = front_child
                stack[entry, start_field] = middle
                stack[entry, _NODE] = back_child
                top += 1
