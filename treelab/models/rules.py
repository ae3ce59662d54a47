"""A tree's leaves as if-then sentences."""

from treelab.models.nodes import Condition, Node


class Rules(list[str]):
    """A list of sentences that shows one on each line."""

    def __repr__(self) -> str:
        return "\n".join(self)


def leaf_rules(nodes: list[Node], target_name: str) -> Rules:
    rules = Rules()
    waiting: list[tuple[Node, dict[str, Condition]]] = [(nodes[0], {})]
    while waiting:
        node, conditions = waiting.pop()
        if node.split is None or node.left is None or node.right is None:
            rules.append(_sentence(node, list(map(str, conditions.values())), target_name))
            continue
        name = node.split.column
        for child, left in ((node.right, False), (node.left, True)):
            new = node.split.condition(left)
            merged = conditions[name] & new if name in conditions else new
            waiting.append((nodes[child], conditions | {name: merged}))
    return rules


def _sentence(leaf: Node, conditions: list[str], target_name: str) -> str:
    rows = f"{leaf.rows:,} row{'s' * (leaf.rows != 1)}"
    if leaf.shares is None:
        outcome = f"{target_name} = {leaf.value:.6g} ({rows})"
    else:
        outcome = f"{target_name} = {leaf.value} ({max(leaf.shares):.0%} of {rows})"
    if len(conditions) > 1:
        conditions = [f"({text})" if text.endswith(" or missing") else text for text in conditions]
    return f"if {' and '.join(conditions)} then {outcome}" if conditions else f"always {outcome}"
