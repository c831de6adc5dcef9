"""Splits a module into what runs when it is imported and what runs when a function is called.

It imports only what is built into Python, since any other module could hide one of the project's.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from typing import Any

    Function = ast.FunctionDef | ast.AsyncFunctionDef
    Scope = ast.Module | ast.ClassDef | Function
else:
    import _ast as ast

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

# Evaluating these runs no code of the project's.
INERT_NODES = (ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Tuple, ast.List, ast.Dict, ast.UnaryOp, ast.BinOp)

# These decorators neither register a function, nor look into it, nor call it.
INERT_DECORATORS = {"staticmethod", "classmethod", "property", "cached_property", "lru_cache", "cache", "overload"}

# Code that uses one of these words can tell a kind of change without calling the function that has it.
SEES_NAMES = {"dir", "vars", "globals", "getmembers", "getmembers_static", "__dict__"}
SEES_CODE = {"__code__", "__defaults__", "__kwdefaults__", "__annotations__", "signature", "get_type_hints", "getfullargspec", "dis"}
SEES_DOCS = {"__doc__", "getdoc"}

# These methods of the built-in collections change their object.
MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "reverse", "setdefault", "sort", "update"}


def parse(source: bytes, path: str) -> ast.Module:
    tree = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, ast.Module)
    return tree


def walk(node: object) -> list[ast.AST]:
    found: list[ast.AST] = []
    pending = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, ast.AST):
            found.append(item)
            pending += (getattr(item, field, None) for field in item._fields)
    return found


def dump(node: object) -> object:
    """A value that is equal for two pieces of code if they differ only in their places."""
    if isinstance(node, ast.AST):
        return (type(node).__name__, *(dump(getattr(node, field, None)) for field in node._fields if field != "kind"))
    return [dump(item) for item in node] if isinstance(node, list) else repr(node)


def words_in(node: object) -> set[str]:
    """The names that some code uses, and its strings, which may be names too."""
    words: set[str] = set()
    for item in walk(node):
        words.update(getattr(item, field) for field in ("id", "attr", "value") if isinstance(getattr(item, field, None), str))
        if isinstance(item, ast.alias):
            words.add(item.name)
        # It may ask for any name at all.
        if isinstance(item, ast.Call) and getattr(item.func, "id", None) == "hasattr":
            words.update("dir" for name in item.args[1:] if not isinstance(name, ast.Constant))
    return words


def docstring_of(node: Scope) -> str | None:
    first = node.body[0] if node.body else None
    if isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant) and isinstance(first.value.value, str):
        return first.value.value
    return None


def has_docstring(node: Scope) -> bool:
    return docstring_of(node) is not None


def is_inert(node: object) -> bool:
    return all(isinstance(item, INERT_NODES) for item in walk(node) if isinstance(item, ast.expr))


def is_inert_decorator(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return is_inert([node.args, node.keywords]) and is_inert_decorator(node.func)
    is_mark = getattr(getattr(node, "value", None), "attr", None) == "mark"
    return is_mark or getattr(node, "id", getattr(node, "attr", None)) in INERT_DECORATORS


def is_plain(node: ast.AST) -> bool:
    """Whether a definition does nothing but bind its name."""
    if isinstance(node, FUNCTIONS):
        return is_inert([node.args, node.returns]) and all(map(is_inert_decorator, node.decorator_list))
    if not isinstance(node, ast.ClassDef) or node.bases or node.keywords or node.decorator_list:
        return False
    return all(isinstance(item, ast.Pass) or is_plain(item) for item in node.body[has_docstring(node) :])


class Outline:
    """One version of a module. A definition's key is its qualified name, and a count if that repeats."""

    def __init__(self, tree: ast.Module, known: set[str] | None = None) -> None:
        """The plain definitions that are not among `known` are left out of `at_import`."""
        self.known = known
        self.keys: set[str] = set()
        self.functions: dict[str, Function] = {}
        self.docstrings: dict[str, str | None] = {}
        self.left_out: set[str] = set()
        self.words_at_import: set[str] = set()
        self.at_import = self.scope(tree, "", True)

    def scope(self, node: Scope, prefix: str, is_open: bool) -> list[object]:
        self.docstrings[prefix] = docstring_of(node)
        return self.block(node.body[has_docstring(node) :], prefix, is_open)

    def block(self, statements: list[Any], prefix: str, is_open: bool) -> list[object]:
        outlines = [self.statement(item, prefix, is_open) for item in statements if not isinstance(item, ast.Pass)]
        return [outline for outline in outlines if outline is not None]

    def statement(self, node: ast.AST, prefix: str, is_open: bool) -> object:
        if isinstance(node, (FUNCTIONS, ast.ClassDef)):
            return self.definition(node, prefix, is_open)
        outline: list[object] = [type(node).__name__]
        for value in (getattr(node, field, ()) for field in node._fields):
            is_block = isinstance(value, list) and all(isinstance(item, (ast.stmt, ast.excepthandler)) for item in value)
            outline.append(self.block(list(value), prefix, is_open) if is_block else self.evaluated(value))
        return outline

    def definition(self, node: ast.ClassDef | Function, prefix: str, is_open: bool) -> object:
        """In a class that is not open, a metaclass or a decorator sees every definition."""
        key, count = prefix + node.name, 1
        while key in self.keys:
            count += 1
            key = f"{prefix}{node.name}#{count}"
        self.keys.add(key)
        header = [getattr(node, field, None) for field in node._fields if field != "body"]
        if isinstance(node, ast.ClassDef):
            is_watched = bool(node.keywords or node.decorator_list)
            outline = [self.evaluated(header), self.scope(node, key + ".", not is_watched)]
        else:
            self.functions[key] = node
            self.docstrings[key] = docstring_of(node)
            evaluated = self.evaluated([header, node.body[: has_docstring(node)]])
            outline = [key, dump(node.decorator_list)] if is_plain(node) and is_open else [type(node).__name__, evaluated]
        # Python itself looks for special methods, whether or not it then calls them.
        is_special = node.name.startswith("__") and node.name.endswith("__")
        if self.known is not None and key not in self.known and is_open and is_plain(node) and not is_special:
            self.left_out.add(node.name)
            return None
        return outline

    def evaluated(self, node: object) -> object:
        self.words_at_import |= words_in(node)
        return dump(node)

    def code_of(self, key: str) -> object:
        node = self.functions.get(key)
        return node and dump([type(node).__name__, node.args, node.returns, node.body[has_docstring(node) :]])


class Change:
    """How two versions of a module differ."""

    def __init__(self, trees: list[ast.Module]) -> None:
        known = Outline(trees[0]).keys & Outline(trees[1]).keys
        old, new = (Outline(tree, known) for tree in trees)
        self.is_at_import = old.at_import != new.at_import
        self.functions = {key for key in {*old.functions, *new.functions} if old.code_of(key) != new.code_of(key)}
        self.has_docs = any(old.docstrings.get(key) != new.docstrings.get(key) for key in {"", *known, *(key + "." for key in known)})
        # Any code of the project that uses one of these words may notice the change.
        self.telltales = old.left_out | new.left_out
        self.telltales |= SEES_NAMES if self.telltales else set()
        self.telltales |= SEES_CODE if self.functions & known else set()
        self.telltales |= SEES_DOCS if self.has_docs else set()


def changes_global(function: Function) -> bool:
    """Whether it assigns a global variable, or changes what one holds."""
    items = walk(function)
    targets = [item for item in items if isinstance(getattr(item, "ctx", None), (ast.Store, ast.Del))]
    local = {item.arg for item in items if isinstance(item, ast.arg)} | {item.id for item in targets if isinstance(item, ast.Name)}
    targets += (item for item in items if isinstance(item, ast.Attribute) and item.attr in MUTATORS)
    for target in targets:
        while isinstance(target, (ast.Attribute, ast.Subscript)):
            target = target.value
        if isinstance(target, ast.Name) and (target.id not in local or target.id == "cls"):
            return True
    return any(isinstance(item, ast.Global) or getattr(item, "id", None) == "setattr" for item in items)


def begin_with_call(function: Function, name: str, arguments: list[str]) -> None:
    call = ast.Expr(ast.Call(ast.Name(name, ast.Load()), [ast.Constant(argument, None) for argument in arguments], []))
    for item in walk(call):
        vars(item).update(lineno=function.lineno, end_lineno=function.lineno, col_offset=0, end_col_offset=0)
    function.body.insert(has_docstring(function), call)
