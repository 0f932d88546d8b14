"""Vue and Svelte files have scripts, markup and styles."""

import pytest

from reverdict.ecosystems import language_of
from reverdict.ecosystems.language import spliced
from tests.ecosystems.test_grammars import parts

VUE = """<script setup lang="ts">
interface Props { n: number }
const props = defineProps<Props>();
function gross(net: number) { return net * 119; }
</script>

<template>
  <p v-if="n < 9">{{ gross(n) }} cents</p>
  <hr />
  <a href="/pay">Pay</a>
</template>

<style>
p { color: red }
</style>
"""


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("119", "121", ["gross"]),
        ("cents", "pence", ["markup"]),
        ("  <hr />\n", "", ["markup"]),
        (" setup", "", ["markup"]),
        ("n: number }", "n: boolean }", ["interface Props { n: boolean }"]),
        ("red", "blue", []),
        ("<style>\np { color: red }\n</style>\n", "", []),
        ("net: number", "net: 1 | 2", []),
        ("  <hr />", "  <!-- A rule. -->\n  <hr />", []),
    ],
)
def test_scripts_and_markup_are_parts_and_styles_are_not(old, new, names):
    edited, shape = VUE.replace(old, new), language_of("a.vue").shape
    found = parts("a.vue", VUE, edited)
    assert [part.name for part in found] == names
    assert (shape(VUE.encode()) == shape(edited.encode())) == (not names)
    for part in found:
        assert part.plain and spliced(edited.encode(), part.put_backs[0].splices) == VUE.encode()


def test_each_edit_of_the_markup_needs_its_own_witness():
    (part,) = parts("a.vue", VUE, VUE.replace("cents", "pence").replace("/pay", "/gone"))
    assert [(each.edit.line, each.stands_alone) for each in part.plain] == [(8, True), (10, True)]


def test_new_markup_is_broken_where_it_shows_something():
    (part,) = parts("a.svelte", "", "{#if n > 1}\n<b on:click={go}>{n} left</b>\n{/if}\n")
    assert [edit.after for edit in part.breaks] == [
        "{#if !(n > 1)}",
        "<b on:click={go}>{'X'} left</b>",
    ]
