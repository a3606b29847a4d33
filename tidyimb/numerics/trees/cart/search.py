"""The compiled search for each node's split and its surrogates.

Each column lists the rows in its own order. A node owns one stretch of all those lists, and splitting it divides the
stretch between its children. Side 0 is the first child, and side 1 the second.
"""

from typing import Any, NamedTuple

import numpy as np

from tidyimb.numerics.trees.compiled import Kernel, helper

Array = Any
u: Any = np.uint64  # as an index, it spares Numba the test for a negative one

MOST_RULES = 6  # a split and its surrogates
MOST_LEVELS_SEARCHED = 16  # with three or more classes, in every subset
UNSENT = 2  # in place of a side
NODE = np.dtype(
    [(name, np.int64) for name in ("start", "end", "depth", "child", "first_rule", "rules")]
    + [(name, np.float64) for name in ("size", "risk", "ceiling", "largest_gain")]
)
"""`child` is the first of two, or 0 before the search, or -1 if that found nothing. `size` is 0 until a visit."""
RULE = np.dtype(
    [(name, np.int64) for name in ("column", "low_side", "first_level", "levels")]
    + [(name, np.float64) for name in ("cut", "credit")]
)
"""Values below `cut` go to `low_side`. Levels are listed elsewhere, each as twice its code plus its side."""
PROGRESS = np.dtype([(name, np.int64) for name in ("nodes", "rules", "levels", "waiting")])

_VALUE, _Y, _WEIGHT, _COPIES = range(4)  # in a row of `known`
_TO_FIRST, _TO_SECOND = _Y, _WEIGHT  # the same, when a surrogate is sought
_KEY, _SIZE, _MASS, _SUMS = range(4)  # in a row of `table`
_NOISE = 1e-10
_ZERO: Any = np.int64(0)  # for a literal 0, Numba would compile the functions that it is passed to twice
_CELLS_IN_A_CALL = 1 << 23  # few enough that Ctrl-C is soon seen


class Sample(NamedTuple):
    x: Array  # a row for each column
    cases: Array  # each row's outcome, weight and copies
    order: Array  # for each column
    level_counts: Array
    risk_factors: Array  # for each class; none for regression
    gini_factors: Array
    min_leaf: float


class Scratch(NamedTuple):
    known: Array  # the node's rows that have a value in one column
    tally: Array  # the weight of each class, on each side
    table: Array  # sums by level, zero between uses
    candidates: Array  # a `RULE` for each column
    listed: Array  # their levels
    votes: Array  # each row's weight under the side that the split sends it to, and its copies
    sides: Array  # by row
    spare: Array


@Kernel
def grow(
    sample: Sample,
    scratch: Scratch,
    nodes: Array,
    values: Array,
    rules: Array,
    levels: Array,
    stack: Array,
    progress: Array,
    cost_complexity: float,
    min_split: float,
    max_depth: int,
) -> None:
    """Split the nodes on the stack, and theirs, wherever pruning might keep the split.

    It returns early when it has worked for a while or an array is full, and can then be called again.
    """
    used, work = progress[0], 0
    while used.waiting and work < _CELLS_IN_A_CALL:
        if used.nodes + 2 > len(nodes) or used.rules + MOST_RULES > len(rules):
            return
        if used.levels + len(scratch.listed) > len(levels):
            return
        used.waiting -= 1
        number = stack[used.waiting]
        node = nodes[number]
        if node.size == 0:
            rows = sample.order[0] if number else scratch.spare  # which at first has the rows as given
            node.size, node.risk = _summarise(sample.cases, rows, node, sample.risk_factors, values[number])
        price = cost_complexity * nodes[0].risk
        ceiling = min(node.risk, node.ceiling)
        if node.size < min_split or node.depth >= max_depth or ceiling <= (price if number else 0.0):
            continue
        if node.child == 0:
            work += (node.end - node.start) * len(sample.x)
            if values.shape[1] > 2 and len(scratch.table):  # roughly, for the search of every subset
                subsets = 1 << min(len(scratch.table), node.end - node.start, MOST_LEVELS_SEARCHED)
                work += subsets * values.shape[1] * (len(scratch.listed) // len(scratch.table))
            node.child = -1
            column = _find_split(sample, scratch, node)
            if column >= 0:
                _divide(sample, scratch, node, column, nodes, rules, levels, used)
        if node.child > 0:
            for child in range(node.child, node.child + 2):
                nodes[child].ceiling = ceiling - price
                stack[used.waiting] = child
                used.waiting += 1


@helper
def _summarise(cases: Array, rows: Array, node: Any, factors: Array, value: Array) -> tuple[float, float]:
    """The node's size and risk. Its mean, or its share of each class, goes in `value`."""
    size = mass = 0.0
    for place in range(node.start, node.end):
        y, weight = cases[rows[place], 0], cases[rows[place], 1]
        size += cases[rows[place], 2]
        mass += weight
        value[int(y) if len(factors) else 0] += weight if len(factors) else y * weight
    if len(factors):
        risk, heaviest = np.inf, 0.0
        for k in range(len(factors)):
            heaviest = max(heaviest, value[k])
        for chosen in range(len(factors)):
            if value[chosen] >= heaviest * (1 - _NOISE):
                wrong = 0.0
                for k in range(len(factors)):
                    wrong += value[k] * factors[k] * (k != chosen)
                risk = min(risk, wrong)
    else:
        risk, mean = 0.0, value[0] / mass
        for place in range(node.start, node.end):
            gap = cases[rows[place], 0] - mean
            risk += gap * gap * cases[rows[place], 1]
    for k in range(len(value)):
        value[k] /= mass
    return size, risk


@helper
def _gather(x: Array, order: Array, column: int, node: Any, by_row: Array, known: Array) -> int:
    count = 0
    for place in range(node.start, node.end):
        row, at = u(order[u(column), u(place)]), u(count)
        value = x[u(column), row]
        known[at, _VALUE], known[at, _Y] = value, by_row[row, 0]
        known[at, _WEIGHT], known[at, _COPIES] = by_row[row, 1], by_row[row, 2]
        count += value == value
    return count


@helper
def _find_split(sample: Sample, scratch: Scratch, node: Any) -> int:
    """The first of the columns with the best split, or -1."""
    known, tally, factors, min_leaf = scratch.known, scratch.tally, sample.gini_factors, sample.min_leaf
    best, chosen = 0.0, -1
    for column in range(len(sample.x)):
        count = _gather(sample.x, sample.order, column, node, sample.cases, known)
        levels, rule = sample.level_counts[column], scratch.candidates[column]
        if count < 2 or (not levels and known[0, _VALUE] == known[count - 1, _VALUE]):
            continue
        totals = _totals(known, count, factors, tally)
        if levels:
            listed = scratch.listed[rule.first_level :]
            gain = _best_subset(
                known, count, totals, factors, tally, min_leaf, scratch.table, listed, levels, rule
            )
        elif len(factors):
            gain = _best_cut_for_classes(known, count, totals, factors, tally, min_leaf, best, rule)
        else:
            gain = _best_cut_for_numbers(known, count, totals, min_leaf, rule)
        rule.credit = gain
        if not len(factors):
            gain /= node.risk
        node.largest_gain = max(node.largest_gain, gain)
        if gain > best and gain > _NOISE * node.largest_gain:
            best, chosen = gain, column
    return chosen


@helper
def _totals(known: Array, count: int, factors: Array, tally: Array) -> tuple[float, float, float]:
    """The rows' size, weight, and mean or impurity. In `tally`, they all start on side 1."""
    size = mass = total = 0.0
    for k in range(tally.shape[1]):
        tally[0, k] = tally[1, k] = 0.0
    for i in range(count):
        size += known[i, _COPIES]
        if len(factors):
            k = u(int(known[i, _Y]))
            mass += factors[k] * known[i, _WEIGHT]
            tally[1, k] += known[i, _WEIGHT]
        else:
            mass += known[i, _WEIGHT]
            total += known[i, _Y] * known[i, _WEIGHT]
    return size, mass, _impurity(tally, factors, 1.0, mass)[0] if len(factors) else total / mass


@helper
def _impurity(tally: Array, factors: Array, low_mass: float, high_mass: float) -> tuple[float, bool]:
    """The Gini index of both sides, and whether side 0 should come second, for having the later classes."""
    total = low_mean = high_mean = 0.0
    for k in range(len(factors)):
        low, high = factors[k] * tally[0, k] / low_mass, factors[k] * tally[1, k] / high_mass
        total = total + low_mass * (low * (1 - low)) + high_mass * (high * (1 - high))
        low_mean += low * k
        high_mean += high * k
    return total, low_mean >= high_mean


@helper
def _between(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if middle > low else high


@helper
def _best_cut_for_classes(
    known: Array,
    count: int,
    totals: Any,
    factors: Array,
    tally: Array,
    min_leaf: float,
    rival: float,
    rule: Any,
) -> float:
    """Running sums of squares tell, without dividing, which cuts are worth the exact calculation."""
    size, high_mass, impurity = totals
    low_size = low_mass = low_squares = high_squares = 0.0
    for k in range(len(factors)):
        high_squares += tally[1, k] * tally[1, k]
    unsplit, slack = high_squares / high_mass, _NOISE * high_mass * high_mass * high_mass
    least, bar = impurity, unsplit + rival
    for i in range(count - 1):
        k, weight = u(int(known[i, _Y])), known[i, _WEIGHT]
        low_size += known[i, _COPIES]
        low_mass += factors[k] * weight
        high_mass -= factors[k] * weight
        low_squares += weight * (2 * tally[0, k] + weight)
        high_squares -= weight * (2 * tally[1, k] - weight)
        tally[0, k] += weight
        tally[1, k] -= weight
        is_close = low_squares * high_mass + high_squares * low_mass + slack >= bar * low_mass * high_mass
        if (
            is_close
            & (known[i, _VALUE] != known[i + 1, _VALUE])
            & (min(low_size, size - low_size) >= min_leaf)
        ):
            found, is_swapped = _impurity(tally, factors, low_mass, high_mass)
            if found < least and high_mass > 0:
                least, bar = found, unsplit + max(rival, impurity - found)
                rule.cut, rule.low_side = _between(known[i, _VALUE], known[i + 1, _VALUE]), is_swapped
    return float(impurity - least)


@helper
def _best_cut_for_numbers(known: Array, count: int, totals: Any, min_leaf: float, rule: Any) -> float:
    size, high_mass, mean = totals
    best = low_size = low_mass = excess = 0.0
    for i in range(count - 1):
        low_size += known[i, _COPIES]
        low_mass += known[i, _WEIGHT]
        high_mass -= known[i, _WEIGHT]
        excess += (known[i, _Y] - mean) * known[i, _WEIGHT]
        gain = excess * excess / low_mass + excess * excess / high_mass
        if gain <= best or high_mass <= 0:
            continue
        if known[i, _VALUE] != known[i + 1, _VALUE] and min(low_size, size - low_size) >= min_leaf:
            best = gain
            rule.cut, rule.low_side = _between(known[i, _VALUE], known[i + 1, _VALUE]), excess >= 0
    return best


@helper
def _best_subset(
    known: Array,
    count: int,
    totals: Any,
    factors: Array,
    tally: Array,
    min_leaf: float,
    table: Array,
    listed: Array,
    levels: int,
    rule: Any,
) -> float:
    """Levels change sides one at a time: in the order of their outcomes, or by a Gray code through all subsets."""
    size, high_mass, centre = totals
    classes, present = len(factors), _ZERO
    for i in range(count):
        level, y, weight = int(known[i, _VALUE]), known[i, _Y], known[i, _WEIGHT]
        if table[level, _SIZE] == 0:
            listed[present] = level
            present += 1
        table[level, _SIZE] += known[i, _COPIES]
        table[level, _MASS] += factors[int(y)] * weight if classes else weight
        table[level, _SUMS + (int(y) if classes else 0)] += weight if classes else (y - centre) * weight
    is_exhaustive = classes > 2 and present <= MOST_LEVELS_SEARCHED
    if classes <= 2:
        for place in range(present):
            table[listed[place], _KEY] = table[listed[place], _SUMS] / table[listed[place], _MASS]
    elif not is_exhaustive:
        _score_levels(table, listed, present, tally, high_mass)
    _sort_levels(table, listed, present)

    # Moving the factor's last level would only mirror another subset.
    steps = 1 << (present - (listed[present - 1] == levels - 1)) if is_exhaustive else present
    least = start = centre if classes else 0.0
    low_size = low_mass = 0.0
    best_step, is_swapped = 0, False
    for step in range(1, steps):
        place, sign = step - 1, 1.0
        if is_exhaustive:
            place = 0
            while not (step >> place) & 1:
                place += 1
            sign -= 2 * ((step >> (place + 1)) & 1)
        level = listed[place]
        low_size += sign * table[level, _SIZE]
        low_mass += sign * table[level, _MASS]
        high_mass -= sign * table[level, _MASS]
        for k in range(tally.shape[1]):
            tally[0, k] += sign * table[level, _SUMS + k]
            tally[1, k] -= sign * table[level, _SUMS + k]
        if min(low_size, size - low_size) >= min_leaf and min(low_mass, high_mass) > 0:
            if classes:
                found, swaps = _impurity(tally, factors, low_mass, high_mass)
            else:
                excess = tally[0, 0]
                found, swaps = -(excess * excess / low_mass + excess * excess / high_mass), excess > 0
            if found < least:
                least, best_step, is_swapped = found, step, swaps

    rule.levels = present
    for place in range(present):
        has_moved = ((best_step ^ (best_step >> 1)) >> place) & 1 == 1 if is_exhaustive else place < best_step
        for field in range(table.shape[1]):
            table[listed[place], field] = 0.0
        listed[place] = 2 * listed[place] + (has_moved == is_swapped)
    return float(start - least)


@helper
def _score_levels(table: Array, listed: Array, present: int, tally: Array, mass: float) -> None:
    """Place the levels along the first principal component of their class shares, by power iteration.

    Side 0 of `tally` holds the direction meanwhile.
    """
    classes = tally.shape[1]
    for k in range(classes):
        tally[0, k] = 1 / (k + np.pi)  # no pattern of shares is likely to be at right angles to this
    for _ in range(12):
        length = 1e-300
        for k in range(classes):
            length += abs(tally[0, k])
        for place in range(present):
            level, score = listed[place], 0.0
            for k in range(classes):
                score += (table[level, _SUMS + k] / table[level, _MASS] - tally[1, k] / mass) * tally[0, k]
            table[level, _KEY] = score / length
        for k in range(classes):
            total = 0.0
            for place in range(present):
                total += table[listed[place], _KEY] * table[listed[place], _SUMS + k]
            tally[0, k] = total
    for k in range(classes):
        tally[0, k] = 0.0


@helper
def _sort_levels(table: Array, listed: Array, present: int) -> None:
    """Shell sort by key, and then by code."""
    gap = present
    while gap > 1:
        gap = gap // 3 | 1
        for first in range(gap, present):
            level, place = listed[first], first
            while place >= gap:
                other = listed[place - gap]
                key, other_key = table[level, _KEY], table[other, _KEY]
                if other_key < key or (other_key == key and other < level):
                    break
                listed[place] = other
                place -= gap
            listed[place] = level


@helper
def _divide(
    sample: Sample,
    scratch: Scratch,
    node: Any,
    column: int,
    nodes: Array,
    rules: Array,
    levels: Array,
    used: Any,
) -> None:
    """Record the split on `column` and its surrogates, and give the node its children."""
    x, order, candidates, sides = sample.x, sample.order, scratch.candidates, scratch.sides
    for place in range(node.start, node.end):
        sides[order[column, place]] = UNSENT
    split, credit = column, candidates[column].credit
    first = second = 0.0
    unsent = node.end - node.start
    node.first_rule = used.rules
    while column >= 0 and node.rules < MOST_RULES:
        rule = rules[used.rules]
        _record(candidates[column], scratch.listed, rule, levels, used)
        if unsent:
            unsent = _send(x[column], order[column], node, rule, levels, scratch.table, sides)
        if column == split:
            first, second = _vote(sample.cases, order[column], node, sides, scratch.votes)
            for other in range(len(x)):
                count = _gather(x, order, other, node, scratch.votes, scratch.known) if other != split else 0
                candidate = candidates[other]
                if sample.level_counts[other]:
                    listed = scratch.listed[candidate.first_level :]
                    agreeing = _mimic_with_levels(scratch.known, count, scratch.table, listed, candidate)
                else:
                    agreeing = _mimic_with_cut(scratch.known, count, candidate)
                candidate.credit = agreeing / (first + second)
        majority = max(first, second) / (first + second)
        rule.credit = credit if column == split else credit * (rule.credit - majority) / (1 - majority)
        node.rules += 1
        candidates[column].credit = best = 0.0
        column = -1
        for other in range(len(x)):
            agreement = candidates[other].credit
            if agreement > best and agreement - majority > _NOISE * (1 - majority):
                best, column = agreement, other
    if unsent and first != second:  # after a tie, such rows go no further
        for place in range(node.start, node.end):
            if sides[order[split, place]] == UNSENT:
                sides[order[split, place]] = second > first

    middle, end = _partition(order, node, sides, scratch.spare)
    node.child = used.nodes
    used.nodes += 2
    for side in range(2):
        child = nodes[node.child + side]
        child.start, child.end = middle if side else node.start, end if side else middle
        child.depth, child.largest_gain = node.depth + 1, node.largest_gain


@helper
def _record(candidate: Any, listed: Array, rule: Any, levels: Array, used: Any) -> None:
    rule.column, rule.cut, rule.low_side = candidate.column, candidate.cut, candidate.low_side
    rule.first_level, rule.levels, rule.credit = used.levels, candidate.levels, candidate.credit
    for place in range(rule.levels):
        levels[used.levels + place] = listed[candidate.first_level + place]
    used.rules += 1
    used.levels += rule.levels


@helper
def _send(values: Array, rows: Array, node: Any, rule: Any, levels: Array, table: Array, sides: Array) -> int:
    """Give a side to the rows that have none, if this rule can. Returns how many still have none."""
    for place in range(rule.first_level, rule.first_level + rule.levels):
        table[levels[place] >> 1, _KEY] = UNSENT - (levels[place] & 1)
    unsent = 0
    for place in range(node.start, node.end):
        row = rows[place]
        value = values[row]
        if sides[row] == UNSENT and value == value:
            if rule.levels:
                sides[row] = UNSENT - int(table[int(value), _KEY])
            else:
                sides[row] = rule.low_side ^ (value >= rule.cut)
        unsent += sides[row] == UNSENT
    for place in range(rule.first_level, rule.first_level + rule.levels):
        table[levels[place] >> 1, _KEY] = 0.0
    return unsent


@helper
def _vote(cases: Array, rows: Array, node: Any, sides: Array, votes: Array) -> tuple[float, float]:
    """Fill `votes`, and return the weight on each side."""
    first = second = 0.0
    for place in range(node.start, node.end):
        row = u(rows[place])
        votes[row, 0], votes[row, 1] = cases[row, 1] * (sides[row] == 0), cases[row, 1] * (sides[row] == 1)
        votes[row, 2] = cases[row, 2] * (sides[row] != UNSENT)
        first += votes[row, 0]
        second += votes[row, 1]
    return first, second


@helper
def _mimic_with_cut(known: Array, count: int, rule: Any) -> float:
    """The most weight that a cut sends the split's way, with at least two rows on each side. 0 if none helps."""
    size = high_first = high_second = low_size = low_first = low_second = best = 0.0
    for i in range(count):
        at = u(count - 1 - i)
        size += known[at, _COPIES]
        high_first += known[at, _TO_FIRST]
        high_second += known[at, _TO_SECOND]
    bar, last = max(high_first, high_second), 0
    for i in range(count - 1):
        low_size += known[i, _COPIES]
        low_first += known[i, _TO_FIRST]
        high_first -= known[i, _TO_FIRST]
        low_second += known[i, _TO_SECOND]
        high_second -= known[i, _TO_SECOND]
        swapped, straight = high_first + low_second, low_first + high_second
        differs = known[i, _VALUE] != known[i + 1, _VALUE]
        if (max(swapped, straight) > bar) & differs & (min(low_size, size - low_size) >= 2):
            rule.low_side = swapped > bar
            best = bar = swapped if swapped > bar else straight
            last = i
    if best:
        rule.cut = _between(known[last, _VALUE], known[last + 1, _VALUE])
    return best


@helper
def _mimic_with_levels(known: Array, count: int, table: Array, listed: Array, rule: Any) -> float:
    """Each level goes where most of its weight went. As in rpart, two rows must agree with that and two disagree."""
    present = _ZERO
    for i in range(count):
        level, side = int(known[i, _VALUE]), int(known[i, _TO_SECOND] > 0)
        if known[i, _COPIES]:
            if table[level, _SIZE] + table[level, _SIZE + 1] == 0:
                listed[present] = level
                present += 1
            table[level, _SIZE + side] += known[i, _COPIES]
            table[level, _SUMS + side] += known[i, _TO_FIRST + side]
    _sort_levels(table, listed, present)
    first = second = agreeing = right = wrong = 0.0
    for place in range(present):
        first += table[listed[place], _SUMS]
        second += table[listed[place], _SUMS + 1]
    rule.levels = present
    for place in range(present):
        level = listed[place]
        lead = table[level, _SUMS] - table[level, _SUMS + 1]
        side = int(lead < 0 if lead else first <= second)
        agreeing += table[level, _SUMS + side]
        right += table[level, _SIZE + side]
        wrong += table[level, _SIZE + 1 - side]
        for field in range(_SUMS + 2):
            table[level, field] = 0.0
        listed[place] = 2 * level + side
    return agreeing if min(right, wrong) >= 2 else 0.0


@helper
def _partition(order: Array, node: Any, sides: Array, spare: Array) -> tuple[int, int]:
    """In each column, put the first child's rows before the second's. Returns where each child ends."""
    middle = others = 0
    for column in range(len(order)):
        middle, others = node.start, 0
        for place in range(node.start, node.end):
            row = order[column, u(place)]
            order[column, u(middle)] = spare[u(others)] = row
            middle += sides[u(row)] == 0
            others += sides[u(row)] == 1
        for place in range(others):
            order[column, u(middle + place)] = spare[place]
    return middle, middle + others
