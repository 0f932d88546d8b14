"""The languages that are known by their suffixes alone."""

from reverdict.ecosystems.ecosystem import Ecosystem, words
from reverdict.ecosystems.unparsed import by_suffix

ECOSYSTEM = Ecosystem(
    languages=by_suffix(
        ".m .mm .swift .lua .r .jl .ex .exs .erl .hs .ml .dart .zig .clj .ps1 .bat .f90"
    ),
    task_programs=words("mix swift flutter dart zig bazel stack cabal lein meson"),
)
