"""Counts the operations that a function's code does on its data, without running it.

Arithmetic on sizes and counters is left out, unless it ends up in a value.
"""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gradkit.source import operation_kinds as kind
from gradkit.source.idioms import added, is_guard, is_none
from gradkit.source.operation_kinds import Kinds

_MAX_VISITS = 8000  # helpers that call each other twice over would take for ever
_SPELLINGS_PER_VISIT = 10
_MAX_CALL_DEPTH = 6
_SHAPING_KEYWORDS = ("axis", "axes", "shape", "size", "dtype", "keepdims")
_STORING_METHODS = ("append", "insert", "extend", "fill")
_CHANGING_FUNCTIONS = ("at", "shuffle", "put_along_axis")  # they change their first argument
_LENT = "()"  # ends the kind that stands for a call of a prerequisite
_SUM = (kind.ADD, kind.TOTAL)
_RESULT = "return"  # no variable can have this name

Function = ast.FunctionDef | ast.Lambda
Finder = Callable[[str], ast.FunctionDef | None]  # of a helper's code, by its name
_Operation = tuple[tuple[ast.AST, ...], int, str]  # its place, through any calls, and its kind


class Operations(NamedTuple):
    own: Counter[str]  # by kind
    calls: Counter[str]  # of the prerequisites
    unread: list[int]  # positions of the parameters that it never uses
    returns_data: bool

    def counts(self, lent: Mapping[str, Mapping[str, int]]) -> Counter[str]:
        """With the operations that each prerequisite stands for."""
        counts = self.own.copy()
        for name in self.calls.elements():
            counts.update(lent.get(name, {name: 1}))
        return Counter({x: 1 if x in kind.COUNTED_ONCE else count for x, count in counts.items()})


class _Value(NamedTuple):
    is_data: bool = False
    history: frozenset[_Operation] = frozenset()
    is_test: bool = False  # the truth values of a comparison
    is_position: bool = False  # a whole number that a loop works out
    is_total: bool = False


_Scope = dict[str, _Value | Function]
_PLAIN, _DATA = _Value(), _Value(is_data=True)


class _TooLong(Exception):
    pass


def operations_of(
    function: ast.FunctionDef, is_data: Sequence[bool], find: Finder, prerequisites: Collection[str]
) -> Operations | None:
    """`is_data` tells arrays and real numbers from sizes and switches. None for huge code."""
    reader = _Reader(find, prerequisites)
    try:
        result = reader.enter(function, [_Value(each) for each in is_data], {}, {})
    except (_TooLong, RecursionError):
        return None
    kinds = [name for *_, name in reader.counted | result.history]
    own = Counter(name for name in kinds if not name.endswith(_LENT))
    calls = Counter(name.removesuffix(_LENT) for name in kinds if name.endswith(_LENT))
    names = _parameters(function)[: len(is_data)]
    variables = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    used = {each.id for each in variables}
    assigned = {each.id for each in variables if isinstance(each.ctx, ast.Store)}
    used |= {kind.meant(name, names) for name in used - assigned}
    unread = [at for at, name in enumerate(names) if name not in used]
    return Operations(own, calls, unread, result.is_data)


def _parameters(function: Function) -> list[str]:
    return [each.arg for each in (*function.args.posonlyargs, *function.args.args)]


def _joined(values: Iterable[_Value]) -> _Value:
    joined = _PLAIN
    for value in values:
        if joined is _PLAIN:
            joined = value
        elif value is not _PLAIN:
            is_test = all(each.is_test or not each.is_data for each in (joined, value))
            joined = _Value(
                joined.is_data or value.is_data,
                joined.history | value.history,
                is_test and (joined.is_test or value.is_test),
                joined.is_position or value.is_position,
                joined.is_total or value.is_total,
            )
    return joined


class _Reader:
    """Goes through the code in order, and notes for each variable what its value comes from."""

    def __init__(self, find: Finder, prerequisites: Collection[str]) -> None:
        self.find = find
        self.prerequisites = prerequisites
        self.counted: set[_Operation] = set()
        self._calls: tuple[ast.AST, ...] = ()
        self._loops = 0
        self._condition = _PLAIN  # the tests of data that decide whether this code runs
        self._visits = 0

    def enter(
        self, function: Function, given: list[_Value], named: Mapping[str, _Value], outer: _Scope
    ) -> _Value:
        names = _parameters(function)
        scope: _Scope = outer | dict.fromkeys([*names, _RESULT], _PLAIN)
        scope |= dict(zip(names, given, strict=False)) | dict(named)
        if isinstance(function, ast.Lambda):
            return self._value(function.body, scope)
        self._block(function.body, scope)
        match function.body[-1]:
            case ast.Expr(ast.Call(ast.Name("print")) as printing):  # it was meant as `return`
                return self._value(printing, scope)
        return _held(scope, _RESULT)

    def _operation(self, node: ast.AST, kinds: Kinds, *operands: _Value) -> _Value:
        source = _joined(operands)
        if not kinds or (kinds == _SUM and source.is_total):  # one sum may take several steps
            return source
        place = (*self._calls, node)
        history = source.history | {(place, *each) for each in enumerate(kinds)}
        if source.is_data or kind.RANDOM in kinds:
            self.counted |= history
            return _Value(True, history, kinds == (kind.COMPARE,), is_total=kinds[-2:] == _SUM)
        return _Value(False, history, is_position=self._loops > 0)

    def _choice(self, node: ast.AST, test: _Value, *options: _Value) -> _Value:
        """Choosing between constants only spells the test out."""
        if not test.is_data:
            return _joined(options)
        kinds = (kind.MULTIPLY,) if any(each.is_data for each in options) else ()
        return self._operation(node, kinds, test, *options)

    def _block(self, statements: list[ast.stmt], scope: _Scope) -> None:
        for statement in statements:
            self._statement(statement, scope)

    def _statement(self, node: ast.stmt, scope: _Scope) -> None:
        match node:
            case ast.FunctionDef(name):
                scope[name] = node
            case ast.Assign([ast.Name(name)], ast.Lambda() as function):
                scope[name] = function
            case ast.Assign([target], source) if self._loops and (term := added(target, source)):
                self._add_up(target, term, scope)
            case ast.AugAssign(target, ast.Add() | ast.Sub(), term) if self._loops:
                self._add_up(target, term, scope)
            case ast.Assign(targets, source):
                value = self._value(source, scope)
                for target in targets:
                    self._bind(target, value, scope)
            case ast.AnnAssign(target, _, ast.expr() as source):
                self._bind(target, self._value(source, scope), scope)
            case ast.AugAssign(target, operator, source):
                kinds = kind.OPERATORS.get(type(operator), ())
                operands = self._value(target, scope), self._value(source, scope)
                self._bind(target, self._operation(node, kinds, *operands), scope)
            case ast.For(target, items, body):
                self._bind_items(target, items, scope)
                self._loop(body, scope)
            case ast.While(test, body):
                self._value(test, scope)
                self._loop(body, scope)
            case ast.If():
                self._branches(node, scope)
            case ast.Return(source) | ast.Expr(ast.Yield(source) | ast.YieldFrom(source)) if source:
                parts = _held(scope, _RESULT), self._value(source, scope), self._condition
                scope[_RESULT] = _joined(parts)
            case ast.Expr(source):
                self._value(source, scope)
            case ast.With(_, body) | ast.Try(body):
                self._block(body, scope)

    def _add_up(self, target: ast.expr, term: ast.expr, scope: _Scope) -> None:
        before = self._value(target, scope)._replace(is_total=False)
        value = self._operation(target, _SUM, before, self._value(term, scope), self._condition)
        self._bind(target, value, scope)

    def _loop(self, body: list[ast.stmt], scope: _Scope) -> None:
        """A second pass sees what the first has left in the variables."""
        self._loops += 1
        for _ in range(2 if self._loops == 1 else 1):
            self._block(body, scope)
        self._loops -= 1

    def _branches(self, node: ast.If, scope: _Scope) -> None:
        before, test = self._condition, self._value(node.test, scope)
        if test.is_test:
            self._condition = _joined([before, self._choice(node, test, _DATA)])
        otherwise = dict(scope)
        self._block(node.body, scope)
        self._block(node.orelse, otherwise)
        self._condition = before
        for name, value in otherwise.items():
            if isinstance(value, _Value) and value is not scope.get(name):
                scope[name] = _joined([value, _held(scope, name)])

    def _bind_items(self, target: ast.expr, items: ast.expr, scope: _Scope) -> None:
        value = self._value(items, scope)
        match target, items:
            case ast.Tuple([first, rest]), ast.Call(ast.Name("enumerate")):
                self._bind(first, _PLAIN, scope)
                target = rest
        self._bind(target, value if value.is_data else _PLAIN, scope)

    def _bind(self, target: ast.expr, value: _Value, scope: _Scope) -> None:
        match target:
            case ast.Name(name):
                earlier = _held(scope, name) if self._loops else _PLAIN
                scope[name] = _joined([earlier, value, self._condition])
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self._bind(part, value, scope)
            case ast.Subscript(whole, index):
                changed = _joined([self._value(whole, scope), value])
                self._bind(whole, self._indexed(index, changed, kind.SCATTER, scope), scope)
            case ast.Attribute(whole) | ast.Starred(whole):
                self._bind(whole, _joined([self._value(whole, scope), value]), scope)

    def _indexed(self, index: ast.expr, whole: _Value, moving: str, scope: _Scope) -> _Value:
        position = self._value(index, scope)
        if position.is_test:
            return self._choice(index, position, whole)
        if position.is_data:
            whole = self._operation(index, (kind.PICK,), whole, position)
        if position.is_position and whole.is_data:
            return self._operation(index, (moving,), whole)
        if any(map(is_none, getattr(index, "elts", ()))):  # a new axis
            return self._operation(index, (kind.ARRANGE,), whole)
        return whole

    def _value(self, node: ast.AST, scope: _Scope) -> _Value:
        self._visits += 1
        if self._visits > _MAX_VISITS:
            raise _TooLong
        match node:
            case ast.Constant():
                return _PLAIN
            case ast.Name(name):
                self._visits += 0 if name in scope else len(scope) // _SPELLINGS_PER_VISIT
                return _held(scope, kind.meant(name, scope))
            case ast.BinOp(base, ast.Pow(), ast.Constant(0.5)):
                return self._operation(node, (kind.ROOT,), self._value(base, scope))
            case ast.BinOp(ast.Attribute(_, "e"), ast.Pow() | ast.BitXor(), exponent):
                return self._operation(node, (kind.EXP,), self._value(exponent, scope))
            case ast.BinOp(left, operator, right):
                operands = self._value(left, scope), self._value(right, scope)
                return self._operation(node, kind.OPERATORS.get(type(operator), ()), *operands)
            case ast.Compare(left, _, others):
                compared = _joined(self._value(each, scope) for each in (left, *others))
                is_of_data = compared.is_data and not is_none(others[0])
                return self._operation(node, (kind.COMPARE,), compared) if is_of_data else _PLAIN
            case ast.IfExp(test, first, second) | ast.Call(
                ast.Attribute(_, "where"), [test, first, second]
            ):
                return self._choice(node, *(self._value(x, scope) for x in (test, first, second)))
            case ast.Attribute(owner, name):
                value = self._value(owner, scope)
                uncalled = kind.FUNCTIONS.get(name, ())
                return _PLAIN if name in kind.SIZES else self._operation(node, uncalled, value)
            case ast.Subscript(ast.Attribute(_, "s_"), index):
                return self._value(index, scope)
            case ast.Subscript(whole, index):
                return self._indexed(index, self._value(whole, scope), kind.WINDOW, scope)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self._comprehension(item, loops, dict(scope))
            case ast.Call():
                return self._call(node, scope)
        return _joined(self._value(child, scope) for child in ast.iter_child_nodes(node))

    def _comprehension(
        self, item: ast.expr, loops: list[ast.comprehension], scope: _Scope
    ) -> _Value:
        for loop in loops:
            self._bind_items(loop.target, loop.iter, scope)
        self._loops += 1
        tests = _joined(self._value(test, scope) for loop in loops for test in loop.ifs)
        value = self._choice(item, tests, self._value(item, scope))
        self._loops -= 1
        return value

    def _call(self, node: ast.Call, scope: _Scope) -> _Value:
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        given = [self._value(each, scope) for each in node.args]
        named = {each.arg or "": self._value(each.value, scope) for each in node.keywords}
        operands = [self._value(owner, scope) if owner else _held(scope, name), *given]
        operands += [value for key, value in named.items() if key not in _SHAPING_KEYWORDS]
        if not owner and name not in scope and name in self.prerequisites:
            return self._operation(node, (name + _LENT,), *operands)
        called = None if owner else scope.get(name) or self.find(name)
        if isinstance(called, _Value):  # a computed value before a bracket lacks its `*`
            return self._operation(
                node, (kind.MULTIPLY if called.history else kind.CALL,), *operands
            )
        if called and len(self._calls) < _MAX_CALL_DEPTH:
            self._calls += (node,)
            result = self.enter(called, given, named, scope if name in scope else {})
            self._calls = self._calls[:-1]
            return result
        if name in kind.SIZES:
            return _PLAIN
        kinds = () if is_guard(name, node) else kind.kinds_of(name)
        if kinds == (kind.ARRANGE,):  # its other arguments are sizes
            operands = [each for each in operands if each.is_data]
        value = self._operation(node, kinds, *operands)
        if owner and name in _STORING_METHODS:
            self._bind(owner, value, scope)
        elif node.args and name in _CHANGING_FUNCTIONS:
            self._bind(node.args[0], value, scope)
        return value


def _held(scope: _Scope, name: str) -> _Value:
    value = scope.get(name)
    return value if isinstance(value, _Value) else _PLAIN
