"""Tells whether the picked tests leave the process as they found it.

It compares all that the project's and the libraries' modules hold, before and after each. What one
leaves behind is taken back, and excused only if the very next test puts an object there anyway.
"""

from __future__ import annotations

import sys
from gc import freeze, get_referents
from itertools import groupby
from operator import is_
from types import CodeType, FrameType, FunctionType, ModuleType, TracebackType
from typing import Any

from pytest import hookimpl

UNCHANGED = "(state unchanged)"
"""Reported as a skipped test. `review/trials/picks.py` has it too."""
MOST_OBJECTS = 2_000_000
RUNNER = {"_pytest", "pytest", "pluggy", "xdist", "execnet", "__main__"}
VALUES = {str, bytes, int, float, complex, bool, type(None), range, CodeType}
NOT_FOLLOWED = (ModuleType, TracebackType, FrameType)
MADE_ON_DEMAND = {"__warningregistry__", "__slotnames__", "__annotations__"}
SHOW_THEIR_STATE = {
    *("builtins", "collections", "functools", "operator", "types", "typing", "weakref", "ast"),
    *("re", "datetime", "zoneinfo", "decimal", "os", "sys", "time", "_struct", "_thread", "_io"),
    *("_collections", "_operator", "_functools"),
}
"""Of classes that are written in C, these hide nothing from the garbage collector that matters."""
HIDE_IT = {"bytearray", "generator", "StringIO", "BytesIO"}
IN_C = 1 << 8
SETTINGS: dict[str, Any] = {
    "os": lambda it: (it.getcwd(), {n: v for n, v in it.environ.items() if "_TEST" not in n}),
    "sys": lambda it: (it.path, it.getrecursionlimit()),
    "_locale": lambda it: it.setlocale(it.LC_ALL),
    "decimal": lambda it: (it.getcontext().prec, it.getcontext().rounding),
    "logging": lambda it: (it.root.level, it.root.manager.disable),
    "random": lambda it: it.getstate(),
}
"""Of the standard library, whose many caches are left out."""


class State:
    """What each object holds, by its id. All are kept alive, so that no id comes twice."""

    def __init__(self) -> None:
        self.objects: dict[int, Any] = {}
        self.held: dict[int, Any] = {0: {}}
        self.standard: set[int] = set()
        """Its modules and classes, of which only the functions count. A test may patch those."""
        own: list[Any] = []
        libraries: list[Any] = []
        for name, module in list(sys.modules.items()):
            space = next((each for each in get_referents(module) if type(each) is dict), {})
            self.objects[id(space)], top = space, name.partition(".")[0]
            if top in sys.stdlib_module_names:
                classes = [each for each in space.values() if issubclass(type(each), type)]
                for owner in (space, *(each for each in classes if not each.__flags__ & IN_C)):
                    self.objects[id(owner)], self.held[id(owner)] = owner, held_by(owner)
                    self.standard.add(id(owner))
                if name in SETTINGS:
                    self.held[0][name] = repr(SETTINGS[name](module))
            elif top not in RUNNER:
                self.held[0][name] = module
                is_library = "-packages/" in str(space.get("__file__") or "-packages/")
                (libraries if is_library else own).append(space)
        self.hides_some = any(map(hides_its_state, self.follow(own)))
        self.follow(libraries)

    def follow(self, waiting: list[Any]) -> set[type]:
        """Gives the classes of all that it came to."""
        kinds, objects = set(), self.objects
        while waiting:
            each = waiting.pop()
            kinds.add(type(each))
            held = self.held[id(each)] = held_by(each)
            for inner in values_of(held):
                if id(inner) not in objects and is_followed(type(inner)):
                    objects[id(inner)] = inner
                    waiting.append(inner)
        return kinds

    def changed_in(self, later: State) -> set[tuple[int, Any]]:
        """Each place is an object and a key. None stands for what it gained or lost."""
        places: set[tuple[int, Any]] = set()
        for owner, then in self.held.items():
            now = later.held.get(owner, then)
            if len(then) == len(now) and all(map(is_, values_of(then), values_of(now))):
                continue
            before, after = by_key(then), by_key(now)
            if owner in self.standard:
                before = {n: v for n, v in before.items() if callable(v) and str(n)[:1] != "_"}
            elif before.keys() != after.keys():
                places.add((owner, None))
            places.update((owner, k) for k, was in before.items() if differ(was, after.get(k, was)))
        return places

    def take_back(self, earlier: State, owner: int, key: Any) -> bool:
        """False unless it is a name in a module, a class or a dictionary."""
        it: Any = earlier.objects.get(owner)
        if type(key) is not str or not (type(it) is dict or issubclass(type(it), type)):
            return False
        was = self.held[owner][key] = earlier.held[owner][key]
        if type(it) is dict:
            it[key] = was
        else:
            setattr(it, key, was)
        return True

    def has_object_at(self, owner: int, key: Any) -> bool:
        """Not a plain value, which may have been worked out from the last, as a count is."""
        return type(by_key(self.held.get(owner, ())).get(key)) not in VALUES


def held_by(owner: Any) -> Any:
    kind = type(owner)
    if kind is FunctionType:
        closure, defaults = owner.__closure__ or (), (owner.__defaults__, owner.__kwdefaults__)
        is_tracer = owner.__name__.startswith("_rv")
        return () if is_tracer else (owner.__code__, vars(owner), *defaults, *closure)
    if issubclass(kind, type):
        return vars(owner).copy()
    return owner.copy() if kind is dict else get_referents(owner)


def values_of(held: Any) -> Any:
    return held.values() if type(held) is dict else held


def by_key(held: Any) -> dict[Any, Any]:
    if type(held) is not dict:
        return dict(enumerate(held))
    keyed = {key if type(key) in VALUES else id(key): value for key, value in held.items()}
    return {key: value for key, value in keyed.items() if key not in MADE_ON_DEMAND}


def differ(was: object, now: object) -> bool:
    return was is not now and not (type(was) is type(now) in VALUES and was == now)


def is_followed(kind: type, known: dict[type, bool] = {}) -> bool:  # noqa: B006
    if kind not in known:
        is_passing = str(kind.__module__).partition(".")[0] in (*RUNNER, "_abc")
        known[kind] = not (kind in VALUES or is_passing or issubclass(kind, NOT_FOLLOWED))
    return known[kind]


def hides_its_state(kind: type) -> bool:
    """As a database in memory does."""
    in_c = (each for each in kind.__mro__ if each.__flags__ & IN_C and not issubclass(each, type))
    return any(each.__module__ not in SHOW_THEIR_STATE or each.__name__ in HIDE_IT for each in in_c)


class StateWatch:
    def __init__(self, items: list[Any], picked: set[Any], journal: Any) -> None:
        pairs = zip(items, items[1:])  # noqa: B905, RUF007
        self.next = {b for a, b in pairs if a in picked and a.parent is b.parent} - picked
        stretches = groupby(items, lambda it: (it.parent, it in picked, it in self.next))
        self.stretch_of = {item: n for n, (_, some) in enumerate(stretches) for item in some}
        self.picked, self.journal = picked, journal
        self.left: set[tuple[int, Any]] = set()
        """What picked tests changed, and no test has replaced."""
        self.states: list[State] = []
        self.running: int | None = None
        self.is_picked = self.is_next = False
        self.is_known = sys.version_info >= (3, 10)

    @hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> None:
        if not self.states or self.running not in (None, self.stretch_of[item]):
            self.compare()
        self.running = self.stretch_of[item]
        self.is_picked, self.is_next = item in self.picked, item in self.next
        self.is_known &= self.is_next or not self.left

    def pytest_runtest_call(self, item: Any) -> None:
        """Its class or module may clear up after it, which is too late for the others there."""
        item.parent.addfinalizer(self.compare_once)

    @hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Any:
        made = yield
        is_shared = fixturedef.scope != "function" and not made.excinfo
        self.is_known &= not (is_shared and is_followed(type(made.get_result())))

    def compare_once(self) -> None:
        if self.running is not None:
            self.compare()

    def compare(self) -> None:
        self.running = None
        self.is_known &= sum(len(each.objects) for each in self.states) < MOST_OBJECTS
        if self.is_known:
            self.is_known = False  # if it raises
            self.states.append(state := State())
            can_go_on = not state.hides_some
            freeze()  # or the collector would go over it again and again
            for earlier in self.states[-2:-1]:
                changed = earlier.changed_in(state)
                if self.is_picked:
                    self.left |= changed
                    can_go_on &= all(state.take_back(earlier, *place) for place in changed)
                elif self.is_next:
                    self.left -= {place for place in changed if state.has_object_at(*place)}
                earlier.held.clear()
            self.is_known = can_go_on

    def pytest_sessionfinish(self) -> None:
        self.compare_once()
        if self.is_known and not self.left:
            self.journal.add(id=UNCHANGED, outcome="skipped")
