"""The compiled walk behind `dependence`: it takes a range of rows and a block of the grid down each tree.

Indices are cast to unsigned where it matters for speed, which spares numba's test for a negative one.
"""

from typing import Any

import numpy as np

from treeviz._kernels.jit import Floats, Indices, Int, Ints, Matrix, OutHypercube, helper, kernel
from treeviz._kernels.nodes import CATEGORICAL, Nodes, column_of, goes_right, is_leaf

NOT_PLOTTED = -1  # in place of a column's axis

# The fields of a stack entry: three ranges, each a start and then an end, and the node that they have reached.
_FIRST_AXIS, _SECOND_AXIS, _ROWS, _NODE = 0, 2, 4, 6


@helper
def _partition(
    node: Any, sets: np.ndarray, values: np.ndarray, source: int, order: np.ndarray, start: int, end: int
) -> int:
    """Move the members of `order[start:end]` that go left to the front; returns where the others start.

    A member's value is `values[source, member]`. Every member is swapped, as a branch would be mispredicted.
    """
    middle = np.uint64(start)
    for position in range(start, end):
        member = order[np.uint64(position)]
        order[np.uint64(position)] = order[middle]
        order[middle] = member
        middle += np.uint64(not goes_right(node, values[np.uint64(source), member], sets))
    return int(np.int64(middle))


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


@kernel
def add_differences(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    outputs: Ints,
    values: Matrix,
    depth: Int,
    by_column: Matrix,
    weights: Floats,
    leaf_counts: Floats,
    axis_of: Ints,
    grid_row_of: Ints,
    grid: Matrix,
    n_ordered: Ints,
    root_ranges: Ints,
    differences: OutHypercube,
) -> None:
    """Add each leaf to `differences`, (curves, first axis, second axis, outputs), at the corners of its blocks.

    `root_ranges` are the three ranges of a stack entry. On each axis they hold only ordered points, or only others.
    """
    n_curves, n_first, n_second, _ = differences.shape
    # The ranges index these, which the splits reorder.
    rows = np.empty(by_column.shape[1], np.uint32)
    first_cells = np.empty(n_first, np.uint32)
    second_cells = np.empty(n_second, np.uint32)
    for order in (rows, first_cells, second_cells):
        for position in range(len(order)):
            order[position] = position
    first_is_ordered = root_ranges[_FIRST_AXIS] < n_ordered[0]
    second_is_ordered = root_ranges[_SECOND_AXIS] < n_ordered[1]
    stack = np.empty((depth + 2, _NODE + 1), np.int64)

    # These two are nested, as they read most of the kernel's arrays.
    def weight_at(entry: np.uint64) -> float:
        """What a leaf's value is multiplied by."""
        start, end = stack[entry, _ROWS], stack[entry, _ROWS + 1]
        if n_curves > 1:
            return 1.0
        if len(leaf_counts):
            return float(leaf_counts[np.uint64(stack[entry, _NODE])])
        if not len(weights):
            return float(end - start)
        total = 0.0
        for position in range(start, end):
            total += weights[rows[position]]
        return total

    def add_leaf(entry: np.uint64, tree: int) -> None:
        leaf = np.uint64(stack[entry, _NODE])
        weight = weight_at(entry)
        first_row, end_row = stack[entry, _ROWS], stack[entry, _ROWS + 1]
        if n_curves == 1:
            end_row = first_row + 1  # the weight stands for all the rows
        first_start, first_end = stack[entry, _FIRST_AXIS], stack[entry, _FIRST_AXIS + 1]
        second_start, second_end = stack[entry, _SECOND_AXIS], stack[entry, _SECOND_AXIS + 1]
        # An ordered range is one run of cells; otherwise each cell is a run of its own.
        first_run = first_end - first_start if first_is_ordered else 1
        second_run = second_end - second_start if second_is_ordered else 1

        # While loops, since a range with a step would divide to find its length.
        first = first_start
        while first < first_end:
            first_low = np.uint64(first_cells[np.uint64(first)])
            first_high = first_low + np.uint64(first_run)
            first_ends_inside = first_high < np.uint64(n_first)
            second = second_start
            while second < second_end:
                second_low = np.uint64(second_cells[np.uint64(second)])
                second_high = second_low + np.uint64(second_run)
                second_ends_inside = second_high < np.uint64(n_second)
                for leaf_output in range(values.shape[1]):
                    amount = weight * values[leaf, leaf_output]
                    output = np.uint64(outputs[tree] + leaf_output)
                    for position in range(first_row, end_row):
                        curve = rows[np.uint64(position)] if n_curves > 1 else np.uint32(0)
                        differences[curve, first_low, second_low, output] += amount
                        if first_ends_inside:
                            differences[curve, first_high, second_low, output] -= amount
                        if second_ends_inside:
                            differences[curve, first_low, second_high, output] -= amount
                        if first_ends_inside and second_ends_inside:
                            differences[curve, first_high, second_high, output] += amount
                second += second_run
            first += first_run

    for tree in range(len(roots)):
        for field in range(_NODE):
            stack[0, field] = root_ranges[field]
        stack[0, _NODE] = roots[tree]
        top = 0
        while top >= 0:
            entry, next_entry = np.uint64(top), np.uint64(top + 1)
            node = nodes[np.uint64(stack[entry, _NODE])]
            if is_leaf(node):
                add_leaf(entry, tree)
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
            if axis == NOT_PLOTTED:
                if node.key & CATEGORICAL:  # the same call twice, so that the compiler drops this test from the loop
                    middle = _partition(node, sets, by_column, column, rows, start, end)
                else:
                    middle = _partition(node, sets, by_column, column, rows, start, end)
            elif axis == 0 and not first_is_ordered:
                middle = _partition(node, sets, grid, grid_row_of[column], first_cells, start, end)
            elif axis == 1 and not second_is_ordered:
                middle = _partition(node, sets, grid, grid_row_of[column], second_cells, start, end)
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
