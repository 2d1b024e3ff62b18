"""What lists, sets, tuples and matrices hold, however they are written."""

from ..latex import tree
from ..latex.limits import MAX_ITEMS, MAX_PARTS, LimitExceeded
from ..latex.tree import Node
from . import realsets

Array = tuple[tuple[int, int] | None, list[Node]]
_TRANSPOSE = (tree.symbol("T"), tree.symbol("t"))


def members(node: Node) -> list[Node]:
    """The answers that a list, a set or a plus-or-minus sign offers."""
    if node.op == "relation" and node.value in (("=",), (r"\in",)) and node.args[1].op == "set":
        if realsets.is_plain_subject(node.args[0]):
            node = node.args[1]
    items = node.args if node.op in ("list", "set") else (node,)
    values: list[Node] = []
    parts = 0
    for item in items:
        choices = [item] if item.op == "set" else tree.expand_signs(item)
        values += choices
        if len(values) > MAX_ITEMS:
            raise LimitExceeded("list", MAX_ITEMS, "items")
        if len(choices) > 1 and (parts := parts + len(choices) * tree.size(item)) > MAX_PARTS:
            raise LimitExceeded("size", MAX_PARTS, "parts")
    return _filled_in(values) if tree.ELLIPSIS in values else values


def _filled_in(items: list[Node]) -> list[Node]:
    """Write out 1, 2, ..., 5, and shorten 2, 4, 6, ..., 2n to 2, 4, ..., 2n. The steps must be equal."""
    at = items.index(tree.ELLIPSIS)
    head, tail = items[:at], items[at + 1 :]
    if len(head) < 2 or any(item.op != "int" for item in head):
        return items
    first, step = head[0].value, head[1].value - head[0].value
    run = [tree.number(first + k * step) for k in range(MAX_ITEMS)]
    if not step or head != run[:at]:
        return items
    if tail and tail[0] in run[at:]:
        return run[: run.index(tail[0])] + tail
    return [*head[:2], tree.ELLIPSIS, *tail]


def in_components(node: Node, size: int) -> Node:
    """4i + j + k as (4, 1, 1). Anything else is unchanged."""
    axes = [tree.symbol(letter) for letter in "ijk"[:size]]
    terms = node.args if node.op == "add" else ()
    if len(axes) < size or not terms:
        return node
    if any(sum(part in axes for part in tree.walk(term)) != 1 for term in terms):
        return node
    units = ({other.value: tree.number(int(other == axis)) for other in axes} for axis in axes)
    return Node("bracket", tuple(tree.substitute(node, unit) for unit in units), "()")


def as_array(node: Node) -> Array | None:
    """The shape and entries of a matrix, or a tuple (no shape), with any scalar multiplied in."""
    if node.op == "matrix":
        return node.value, list(node.args)
    if node.op == "bracket":
        rows = [row.args for row in node.args if row.op == "bracket" and row.value == "[]"]
        if node.value == "[]" and len(rows) == len(node.args) and len(set(map(len, rows))) == 1:
            return (len(rows), len(rows[0])), [entry for row in rows for entry in row]
        return None, list(node.args)
    if node.op == "pow" and node.args[1] in _TRANSPOSE and (inner := as_array(node.args[0])):
        height, width = inner[0] or (1, len(inner[1]))
        return (width, height), [inner[1][r * width + c] for c in range(width) for r in range(height)]
    if node.op in ("mul", "neg"):
        arrays = [(k, array) for k, arg in enumerate(node.args) if (array := as_array(arg))]
        if len(arrays) == 1:
            k, (shape, entries) = arrays[0]
            return shape, [Node(node.op, (*node.args[:k], e, *node.args[k + 1 :])) for e in entries]
    return None
