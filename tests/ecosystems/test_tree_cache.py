import gc
import weakref

from reverdict.ecosystems import language_of, tree_cache
from reverdict.ecosystems.python.newer import located


def test_the_trees_of_past_trials_are_let_go(monkeypatch):
    monkeypatch.setattr(tree_cache, "MOST_BYTES", 1000)
    versions = [b"limit = %d\n" % number * 20 for number in range(30)]
    trees = []
    for content in versions:
        language_of("a.py").marked(content, "/mark")
        trees.append(weakref.ref(located(content)))
    gc.collect()
    assert 1 <= sum(tree() is not None for tree in trees) <= 8


def test_both_sides_of_a_file_past_the_limit_are_read_once(monkeypatch):
    monkeypatch.setattr(tree_cache, "MOST_BYTES", 1)
    read = []
    cached = tree_cache.tree_cache(read.append)
    for content in (b"old", b"new", b"old", b"new"):
        cached(content)
    assert read == [b"old", b"new"]
