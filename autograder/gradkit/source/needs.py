"""Which of a file's statements may matter to some of its names. The others are demos."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gradkit.source.parsing import magic_call
from gradkit.source.script import Script
from gradkit.source.statement import Statement, root_name

SETTINGS = frozenset({"seterr", "simplefilter", "filterwarnings", "setrecursionlimit"})
FILE_USE = frozenset(
    {"open", "load", "loadtxt", "genfromtxt", "fromfile", "read_text", "read_bytes", "imread"}
    | {"__file__", "os", "Path", "glob", "savefig"}
)
_FILE_CHANGES = frozenset(
    {"save", "savez", "savetxt", "tofile", "dump", "write", "write_text", "mkdir", "makedirs"}
    | {"cd"}
)
_ENVIRONMENT = frozenset({"environ", "getenv", "putenv", "env", "set_env"})
_BINDS_ANYTHING = ("exec", "globals", "builtins", "__builtins__")
# Without any of these, a file's demos can reach only its mutable data, and need no close look.
_SIGNS = (*SETTINGS, "exec(", "globals(", "builtins", "global ", "setattr", "chdir", "sys.")
_CHANGING_CALLS = ("setdefault", "pop", "copyto", "fill_diagonal", "put", "shuffle")
_MUTABLE_DEFAULTS = (ast.List, ast.Dict, ast.Set, ast.Call)
_SHARING_CALLS = ("asarray", "ravel", "reshape", "transpose", "zip", "enumerate", "list", "iter")
_HARMLESS_MAGICS = frozenset(
    {"matplotlib", "config", "load_ext", "reload_ext", "autoreload", "aimport", "precision"}
    | {"time", "timeit", "prun", "pinfo", "pinfo2", "who", "whos", "env", "tensorflow_version"}
    | {"pip", "conda", "ls", "pwd", "cat", "bash", "sh", "script", "system", "sx", "debug", "pdb"}
    | {"html", "HTML", "markdown", "latex", "javascript", "js", "svg", "sql", "load", "cython"}
)


class Needs(NamedTuple):
    statements: list[Statement]  # in the file's order
    direct: set[Statement]  # those among them that visibly make or change what is used
    names: set[str]  # the globals that those read
    mentioned: set[str]  # every global and attribute name in the statements


class _Effects(NamedTuple):
    """Of a statement, and of the file's functions that it may call."""

    stores: set[str]  # names that are bound, or have an item or attribute assigned
    passes: set[str]  # names whose value may be changed in another way
    mentions: set[str]
    is_general: bool  # it may matter to anything

    @property
    def changes(self) -> set[str]:
        return self.stores | self.passes


def needs_of(script: Script, wanted: Collection[str], given: Collection[str] = ()) -> Needs:
    """`given` names come from elsewhere, so their statements are not needed."""
    found, key = script.memo.setdefault("needs", {}), (frozenset(wanted), frozenset(given))
    if key not in found:
        found[key] = _needs_of(script, wanted, given)
    return found[key]


def _needs_of(script: Script, wanted: Collection[str], given: Collection[str]) -> Needs:
    lent, has_signs = set(given), _has_signs(script)
    active = [each for each in script.statements if not _only_defines(each)]
    roots, changers = set(wanted), set[Statement]()
    while True:
        direct, names = script.built_from(roots, lent)
        direct |= changers
        rest = [each for each in active if each not in direct]
        data = {name for name in names if _may_be_mutable(script, name)} if rest else set()
        data = _with_aliases(script, data)
        effects = {each: _effects(script, each) for each in rest if data or has_signs}
        new = {s for s, does in effects.items() if does.stores & names or does.changes & data}
        new |= {each for each in rest if each.changes and _patches(script, each, direct)}
        if not new:
            break
        changers |= new
        roots = roots.union(*(script.read_by(each) | each.binds for each in new))
    chosen = direct | {each for each, does in effects.items() if does.is_general}
    if any(each.mentions & FILE_USE for each in direct):
        chosen |= {each for each in rest if _effects(script, each).mentions & _FILE_CHANGES}
    if any(_mentions(script, each) & _ENVIRONMENT for each in direct):
        chosen |= {each for each in rest if _effects(script, each).mentions & _ENVIRONMENT}
    chosen |= script.built_from(set().union(*map(script.read_by, chosen - direct)), lent)[0]
    mentioned = set(wanted).union(*(each.mentions for each in chosen if not each.is_import))
    return Needs([each for each in script.statements if each in chosen], direct, names, mentioned)


def reached_names(script: Script, statement: Statement) -> set[str]:
    """What it mentions, itself or through the functions that it may call."""
    return set().union(*(each.mentions for each in _reached(script, statement)))


def changed_by(script: Script, functions: Collection[str]) -> set[str]:
    """The globals that a call of one of these may change."""
    called = (each for name in functions for each in script.sources_of.get(name, ()))
    return set().union(*(_effects(script, each).changes for each in called if each.functions))


def _has_signs(script: Script) -> bool:
    if "signs" not in script.memo:
        values = (getattr(each.node, "value", each.node) for each in script.statements)
        script.memo["signs"] = script.contains(_SIGNS) or any(map(magic_call, values))
    return script.memo["signs"]


def _only_defines(statement: Statement) -> bool:
    """A passive assignment may still make an alias."""
    return statement.is_passive and not isinstance(getattr(statement.node, "value", 0), ast.Name)


def _may_be_mutable(script: Script, name: str) -> bool:
    """Which numbers a generator draws is no part of being right."""
    return any(
        _changes_its_default(each)
        or not (
            each.is_import
            or isinstance(each.node, ast.FunctionDef)
            or isinstance(getattr(each.node, "value", None), ast.Constant)
            or each.mentions & {"default_rng", "RandomState"}
        )
        for each in script.sources_of.get(name, ())
        if name in each.binds
    )


def _changes_its_default(statement: Statement) -> bool:
    """Such a function is data too: each call may leave something behind for the next."""
    if not isinstance(function := statement.node, ast.FunctionDef):
        return False
    given = function.args
    pairs = zip(
        reversed([*given.posonlyargs, *given.args, *given.kwonlyargs]),
        reversed([*given.defaults, *given.kw_defaults]),
        strict=False,
    )
    kept = {each.arg for each, default in pairs if isinstance(default, _MUTABLE_DEFAULTS)}
    for node in statement.nodes if kept else ():
        match node:
            case (
                (ast.Subscript(changed, ctx=ast.Store() | ast.Del()) | ast.AugAssign(changed))
                | ast.Expr(ast.Call(ast.Attribute(changed)))
                | ast.Call(ast.Attribute(changed, "setdefault" | "pop"))
            ) if kept.intersection(root_name(changed)):
                return True
    return False


def _with_aliases(script: Script, data: set[str]) -> set[str]:
    """And the names through which it can be changed too: views, containers and instances."""
    if data and "aliases" not in script.memo:
        aliases = script.memo["aliases"] = defaultdict(set)
        for each in (each for each in script.statements if not each.is_definition):
            for node in each.nodes:
                match node:
                    case ast.Assign(value=value) | ast.For(iter=value):
                        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                        bound = {name for target in targets for name in _shared_by(target)}
                        for name in _shared_by(value):
                            aliases[name] |= bound
    found, pending = set(data), list(data)
    while pending:
        new = script.memo["aliases"][pending.pop()] - found
        found |= new
        pending += new
    return found


def _shared_by(node: ast.expr) -> Iterator[str]:
    """The names whose own data, and not a copy, may be in the expression's value."""
    match node:
        case ast.Name(name):
            yield name
        case ast.Attribute(value) | ast.Subscript(value) | ast.Starred(value):
            yield from _shared_by(value)
        case ast.List(parts) | ast.Tuple(parts) | ast.Dict(values=parts):
            yield from (name for part in parts for name in _shared_by(part))
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called), arguments):
            yield from _shared_by(node.func) if called != "copy" else ()
            if called in _SHARING_CALLS:
                yield from (name for each in arguments for name in _shared_by(each))


def _patches(script: Script, statement: Statement, users: set[Statement]) -> bool:
    """Whether it replaces something that they use in a module, which may go by several names."""
    sources = (each for name in statement.changes for each in script.sources_of.get(name, ()))
    return any(each.is_import for each in sources) and any(
        node.attr in each.mentions
        for node in statement.nodes
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        for each in users
    )


def _mentions(script: Script, statement: Statement) -> set[str]:
    """With the real names of what was imported `as` something else."""
    if "renamed" not in script.memo:
        script.memo["renamed"] = {
            alias.asname: alias.name
            for each in script.statements
            if isinstance(each.node, ast.ImportFrom)
            for alias in each.node.names
            if alias.asname
        }
    renamed = script.memo["renamed"]
    return statement.mentions | {renamed[name] for name in renamed if name in statement.mentions}


def _reached(script: Script, statement: Statement) -> list[Statement]:
    """Through variables too, since `model.fit()` runs code of the class that made `model`."""
    reached, seen, pending = [statement], set[str](), set(statement.mentions)
    while pending:
        seen.add(name := pending.pop())
        for each in script.sources_of.get(name, ()):
            if name in each.binds and not each.is_import:
                reached += [each] if each.functions and each is not statement else []
                pending |= each.mentions - seen
    return reached


def _effects(script: Script, statement: Statement) -> _Effects:
    own = script.memo.setdefault("own effects", {})
    total = script.memo.setdefault("effects", {})
    if statement not in total:
        reached = _reached(script, statement)
        own.update({each: _own_effects(script, each) for each in reached if each not in own})
        stores, passes, mentions, general = zip(*(own[each] for each in reached), strict=True)
        total[statement] = _Effects(
            set().union(*stores), set().union(*passes), set().union(*mentions), any(general)
        )
    return total[statement]


def _own_effects(script: Script, statement: Statement) -> _Effects:
    stores, passes, mentions = set[str](), set[str](), _mentions(script, statement)
    is_general = any(map(statement.reads, _BINDS_ANYTHING))
    is_general |= bool(mentions & {*SETTINGS, "chdir"})
    is_general |= statement.reads("sys") and bool(statement.mentions & {"path", "modules"})
    for node in statement.nodes:
        match node:
            case ast.Global(names):
                stores.update(names)
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store()):
                stores.update(filter(statement.reads, root_name(node)))
            case ast.Call(ast.Name("setattr"), [changed, *_]):
                stores.update(filter(statement.reads, root_name(changed)))
            case ast.Call() if magic := magic_call(node):
                mentions = mentions | {magic[0]}
                is_general |= magic[0].lstrip("%") not in _HARMLESS_MAGICS | _FILE_CHANGES
        for passed in _passed_on(script, node):
            passes.update(filter(statement.reads, root_name(passed)))
    passes |= statement.binds if _changes_its_default(statement) else set()
    return _Effects(stores, passes, mentions, is_general)


def _passed_on(script: Script, node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Assign(value=ast.Name() as aliased) | ast.keyword("out", aliased):
            yield aliased
        case ast.Expr(ast.Call(ast.Attribute(owner))) | ast.AugAssign(owner):
            yield owner
        case ast.Call(ast.Attribute(owner, method), arguments) if method in _CHANGING_CALLS:
            yield from (owner, *arguments[:1])
        case ast.Call(ast.Name(called), arguments, keywords):
            if any(each.functions for each in script.sources_of.get(called, ())):
                yield from (*arguments, *(each.value for each in keywords))
