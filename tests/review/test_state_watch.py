"""The hook that tells whether the changed tests leave something behind for the others."""

import subprocess
import sys
from pathlib import Path

import reverdict.ecosystems.python as python

HOOK = Path(python.__file__).parent / "hooks/pytest_state.py"
SHOP = """
import functools

class Cart:
    rate = 2

CART, RATES, RATE = Cart(), {"a": [1]}, 2

@functools.cache
def price(n):
    return n

def counter(n=0):
    def count():
        nonlocal n
        n += 1
    return count

count = counter()
"""
HEAD = """import decimal, os, time, unittest, pytest, shop
from unittest import mock

@pytest.fixture(scope="module")
def shared():
    return {}

"""
HARMLESS = [
    "def test_new(): cart = shop.Cart(); cart.rate = 3",
    "def test_new(monkeypatch): monkeypatch.setattr(shop, 'RATE', 0); monkeypatch.setenv('A', 'b')",
    "def test_new(tmp_path, capsys): (tmp_path / 'a').touch(); print(1)",
    "@mock.patch('shop.RATE', 0)\ndef test_new(): import fractions",
    "class TestNew(unittest.TestCase):\n    def test_new(self): self.cart = shop.Cart()",
    "def test_new(): shop.RATES = {'a': 0}\ndef test_next(): shop.RATES = {}",
    "def test_new(): shop.Cart.rate = shop.CART\ndef test_next(): shop.Cart.rate = shop.CART",
]
LASTING = [
    "def test_new(): own = shop; own.RATE = 0",
    "def test_new(): shop.CART.rate = 0",
    "def test_new(): shop.Cart.rate = 0",
    "def test_new(): shop.RATES['a'].append(2)",
    "def test_new(): shop.count()",
    "def test_new(): shop.price(2)",
    "def test_new(): os.environ['RATE'] = '0'",
    "def test_new(): os.chdir('/')",
    "def test_new(): decimal.getcontext().prec = 2",
    "def test_new(): mock.patch('time.sleep').start()",
    "def test_new(): import old_rates",
    "def test_new(shared): shared['rate'] = 0",
    "import sqlite3\nDB = sqlite3.connect('')\ndef test_new(): DB.execute('create table a(b)')",
    "def test_neighbour(): shop.price(1)\ndef test_new(): shop.RATE = 0",
    "def test_before(): shop.RATES = {}\ndef test_new(): shop.RATES = {'a': 0}",
    "def test_new(): shop.price(2)\ndef test_next(): shop.price(1)",
    "def test_new(): shop.RATE = 0\ndef test_next(): shop.RATE += 1",
    "def test_new(): shop.RATES = {}\ndef test_old(): pass\ndef test_far(): shop.RATES = {}",
    "def test_new(): shop.RATE = 0\ndef test_old(): pass\ndef test_new_too(): shop.RATE = 2",
    "def test_new(): shop.RATE = 0\ndef teardown_module(): shop.RATE = 2",
]
IN_FORKS = """
import os, runpy, sys, pytest
from _pytest.config import default_plugins

for name in default_plugins:
    __import__(f"_pytest.{name}")

class Plugin:
    def pytest_collection_finish(self, session):
        picked = {item for item in session.items if item.name.startswith("test_new")}
        session.items[:] = [item for item in session.items if item.name != "test_old"]
        watch = runpy.run_path(sys.argv[1])["StateWatch"](self.items, picked, self)
        session.config.pluginmanager.register(watch)

    def pytest_collection_modifyitems(self, items):
        self.items = list(items)

    def add(self, **case):
        self.is_unchanged = True

for file in sys.argv[2:]:
    if os.fork() == 0:
        code = pytest.main([file, "--assert=plain", "-pno:cacheprovider"], [plugin := Plugin()])
        os.write(2, f"{int(code)} {hasattr(plugin, 'is_unchanged')}\\n".encode())
        os._exit(0)
    os.wait()
"""


def test_what_outlasts_a_test(tmp_path):
    files = {f"test_{n}.py": HEAD + code for n, code in enumerate(HARMLESS + LASTING)}
    for name, text in {**files, "shop.py": SHOP, "old_rates.py": ""}.items():
        (tmp_path / name).write_text(text)
    argv = [sys.executable, "-c", IN_FORKS, HOOK, *files]
    said = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True).stderr.splitlines()
    wanted = dict.fromkeys(HARMLESS, "0 True") | dict.fromkeys(LASTING, "0 False")
    assert dict(zip(HARMLESS + LASTING, said, strict=True)) == wanted
