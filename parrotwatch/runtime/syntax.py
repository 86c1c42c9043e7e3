"""A module's definitions, each with a fingerprint of its syntax tree and the names that it uses."""

import ast
from typing import TypedDict

from parrotwatch.runtime.digests import digest

ALWAYS = ""  # the name of the statements that run on import without defining anything
FIELD_ORDER = "(order)"  # stands as a member of each class
_REGISTERING = ("register", "overload")  # decorators that put a function to use without anyone naming it
_Import = ast.Import | ast.ImportFrom
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Definition(TypedDict):
    digest: str
    names: list[str]  # with their attributes, as in `record.arc`
    attributes: list[str]  # as `name`, and as `receiver.name`
    strings: list[str]  # those that could name a file or a module


class Summary(TypedDict):
    definitions: dict[str, list[Definition]]  # a class's members are apart, as `Class.member`
    imports: dict[str, list[str]]  # a name, and whatever is imported as that name anywhere in the module


def summarise(source: bytes) -> Summary:
    tree = ast.parse(source)
    summary = Summary(definitions={}, imports={})

    def define(names: list[str], node: ast.AST) -> None:
        definition = _definition(node)
        for name in names:
            summary["definitions"].setdefault(name, []).append(definition)

    for node in ast.walk(tree):
        if isinstance(node, _Import):
            for alias, target in _imported(node):
                summary["imports"].setdefault(alias, []).append(target)
    for statement in filter(_is_code, tree.body):
        if isinstance(statement, ast.ClassDef):
            for member in filter(_is_code, statement.body):
                define([f"{statement.name}.{name}" for name in _defined(member)], member)
            fields = [each for each in statement.body if isinstance(each, ast.Assign | ast.AnnAssign)]
            order = " ".join(name for each in fields for name in _defined(each))
            define([f"{statement.name}.{FIELD_ORDER}"], ast.Constant(order))
            statement.body = []
        if not _only_imports(statement):
            define(_defined(statement), statement)
    return summary


def _imported(node: _Import) -> list[tuple[str, str]]:
    if isinstance(node, ast.Import):
        targets = [each.name if each.asname else each.name.partition(".")[0] for each in node.names]
        return [(each.asname or target, target) for each, target in zip(node.names, targets, strict=True)]
    package = "." * node.level + (f"{node.module}." if node.module else "")
    return [(each.asname or each.name, package + each.name) for each in node.names]


def _is_code(node: object) -> bool:
    """Not a docstring."""
    return not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _only_imports(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return all(map(_only_imports, node.body + node.orelse))
    return isinstance(node, _Import)


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, _Function | ast.ClassDef):
        registers = any(word in ast.unparse(each) for each in node.decorator_list for word in _REGISTERING)
        return [node.name, ALWAYS] if registers else [node.name]
    if isinstance(node, ast.TypeAlias):
        return [node.name.id]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = [part for each in _targets(node) for part in ast.walk(each)]
        if not any(isinstance(each, ast.Attribute | ast.Subscript) for each in targets):
            return [each.id for each in targets if isinstance(each, ast.Name)]
    return [ALWAYS]


def _targets(node: ast.Assign | ast.AnnAssign) -> list[ast.expr]:
    return node.targets if isinstance(node, ast.Assign) else [node.target]


def _last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        return f"{receiver}.{node.attr}" if (receiver := _dotted(node.value)) else None
    return node.id if isinstance(node, ast.Name) else None


def _definition(root: ast.AST) -> Definition:
    names, attributes, strings = set[str](), set[str](), set[str]()

    def spelled(node: object, is_receiver: bool = False) -> object:
        """As nested lists. Empty fields are left out, since each release of Python adds some."""
        if isinstance(node, list):
            return [spelled(each) for each in node if _is_code(each)]
        if not isinstance(node, ast.AST):
            return node
        if not is_receiver and (name := _dotted(node)):
            names.add(name)
        if isinstance(node, ast.Attribute):
            attributes.update((node.attr, f"{_last_name(node.value)}.{node.attr}"))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and " " not in node.value:
            strings.add(node.value)
        elif isinstance(node, ast.Call) and _last_name(node.func) == "getattr":
            attributes.add(f"{_last_name(node.args[0])}.*")
        elif isinstance(node, ast.Call) and _last_name(node.func) == "knob":
            del node.args[1:]  # a parameter's description is its comment
        in_chain = isinstance(node, ast.Attribute) and _dotted(node) is not None
        fields = [(field, spelled(value, in_chain)) for field, value in ast.iter_fields(node)]
        return [type(node).__name__, *(each for each in fields if each[1] is not None and each[1] != [])]

    fingerprint = digest(spelled(root))
    return Definition(digest=fingerprint, names=sorted(names), attributes=sorted(attributes), strings=sorted(strings))
