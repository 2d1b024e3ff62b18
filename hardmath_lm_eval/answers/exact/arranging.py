"""Putting the named values of an answer into the gold's order, or into its tuples."""

from ..latex.tree import Node
from ..reading import statement
from .containers import as_array
from .naming import as_tuples, is_chain, keys_of, split_name


def joins_with(node: Node, *joiners: str) -> bool:
    return node.op == "list" and node.value in joiners


def one_name_each(items: list[Node]) -> list[Node]:
    """x = y = 5 is x = 5 and y = 5."""
    named = []
    for item in items:
        *names, value = item.args if is_chain(item) else (item,)
        is_shared = len(names) > 1 and all(name.op == "symbol" for name in names)
        named += [Node("relation", (name, value), item.value[-1:]) for name in names] if is_shared else [item]
    return named


def asked_for(offered: list[Node], problem: str) -> list[Node]:
    """Of x = 3, y = 4, only y is the answer where y alone is asked for, whatever the gold is."""
    names = keys_of(offered)
    if len(names) > 1 and (asked := statement.only_variable_asked(problem)) in names:
        return [value for name, value in zip(names, offered, strict=True) if name == asked]
    return offered


def by_name(offered: list[Node], wanted: list[Node], problem: str, has_order: bool) -> list[Node] | None:
    """The named values in the gold's order, if its names or the problem's request tell that."""
    ours, theirs = keys_of(offered), keys_of(wanted)
    if (
        len(ours) != len(wanted)
        or len({key.partition("_")[0] for key in ours if key[-1].isdigit()}) == 1
        and not has_order
        and "(" not in ours[0]
    ):
        return None  # x_1 and x_2 only number the roots
    if set(ours) == set(theirs):
        return [offered[ours.index(key)] for key in theirs]
    if all(key.startswith("part ") for key in ours):
        return [offered[ours.index(key)] for key in sorted(ours)]
    places, gold_places = ([statement.place_asked(key, problem) for key in keys] for keys in (ours, theirs))
    if (
        len(places) == 2
        and places.count(None) == 1
        and (asked := statement.request(problem)).count(" and ") == 1
    ):
        # The name that is not recognised belongs to the other side of "and".
        known, middle = next(place for place in places if place is not None), asked.index(" and ")
        places = [middle if place is None else known for place in places]
    if None in places or len(set(places)) < len(places):
        return None
    order = gold_places if set(gold_places) == set(places) else sorted(places, key=lambda place: place or 0)
    return [offered[places.index(place)] for place in order]


def are_unlike(named: list[Node]) -> bool:
    """Whether the values are given to different things. x_1 and x_2 only number the values of one."""
    sides = (item.args[0] for item in named)
    return len({side.value.partition("_")[0] if side.op == "symbol" else side for side in sides}) > 1


def names_may_bind(offered: list[Node], wanted: list[Node], problem: str) -> bool:
    """Whether each value may belong to a quantity of its own, so that the two are not mere sets."""
    if not all(map(is_chain, offered)):
        return statement.asks_several(problem)
    if all(map(is_chain, wanted)):  # then values are compared with their names
        return False
    is_numbered = all(str(item.args[0].value)[-1].isdigit() for item in offered)
    return are_unlike(offered) or (
        statement.asks_several(problem) and not is_numbered and bool(keys_of(offered))
    )


def in_tuples(node: Node, items: list[Node], others: list[Node], problem: str) -> list[Node]:
    """The node's items, with x = 4, y = -1 read as a tuple if the other side has tuples."""
    if not others or not all(as_array(split_name(other, problem)[1]) for other in others):
        return items
    tuples = as_tuples(items, problem)
    if tuples and (len(tuples) > 1 or not joins_with(node, "or")):
        return tuples
    bare = joins_with(node, ",") and not any(as_array(item) or is_chain(item) for item in items)
    if bare and len(others) == 1 and len(items) == len(node.args) and statement.ASKS_TUPLE.search(problem):
        return [Node("bracket", tuple(items), "()")]
    return items
