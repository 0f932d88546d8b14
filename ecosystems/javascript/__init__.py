"""JavaScript and TypeScript on Node, with their package managers and task runners."""

from pathlib import Path

from reverdict.ecosystems.ecosystem import Ecosystem, Read, words
from reverdict.ecosystems.javascript.components import COMPONENT_GRAMMARS, COMPONENTS
from reverdict.ecosystems.javascript.grammar import JavaScriptGrammar
from reverdict.ecosystems.javascript.installed import (
    is_installed_package,
    other_copy,
    packages,
    unmet,
)
from reverdict.ecosystems.javascript.language import JavaScript
from reverdict.ecosystems.javascript.package import aliases, builds, dead_ends, type_checks
from reverdict.ecosystems.javascript.profile import tools
from reverdict.ecosystems.javascript.runners import Jest, Mocha, NodeTest, Vitest
from reverdict.ecosystems.projects import Stack
from reverdict.ecosystems.runner import Invocation
from reverdict.ecosystems.tables import load, table
from reverdict.ecosystems.tasks import Purpose, Task
from reverdict.fsm.review.change import Kind

_SUFFIXES = words(".js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte")
_TYPED = "tree_sitter_typescript:language_"
_CONFIGURED_TOOLS = words("""babel rollup webpack eslint prettier tsup tsdown esbuild commitlint
    lint-staged stylelint release rolldown build knip typedoc xo oxlint postcss tailwind prisma next
    nuxt astro""")
_BUNDLERS = words("babel rollup webpack tsup tsdown esbuild rolldown build vite")
_SCRIPT_RUNNERS = words("npm yarn pnpm bun turbo nx lerna run-s run-p npm-run-all concurrently")


def _prepare(run: Invocation) -> None:
    run.env.pop("NODE_TEST_CONTEXT", None)  # of a test that is running Reverdict
    if run.counted:
        run.add("NODE_OPTIONS", " ", f'--require "{run.hooks}/node.cjs"')


def _shipping_lists(read: Read) -> list[bytes]:
    listed = load("package.json", read("package.json"))
    return [str([listed.get(key) for key in words("files main bin exports module")]).encode()]


_PARSED = (
    JavaScript("javascript", ".js", ".mjs", ".cjs", ".jsx"),
    JavaScript("typescript", ".ts", ".mts", ".cts", grammar=f"{_TYPED}typescript"),
    JavaScript("tsx", ".tsx", grammar=f"{_TYPED}tsx"),
)


def _scripts(name: str, text: str) -> list[Task]:
    scripts = table(load(name, text), "scripts") if name == "package.json" else {}
    return [Task(script, str(command)) for script, command in scripts.items()]


ECOSYSTEM = Ecosystem(
    languages=(*_PARSED, *COMPONENTS),
    grammars=JavaScriptGrammar.of(*_PARSED) | COMPONENT_GRAMMARS,
    stacks=(Stack("node", ("package.json",), _SUFFIXES, tools),),
    runners=(Jest, Vitest, NodeTest, Mocha),
    manifests=("package.json",),
    test_files=words("""*.spec.[cmjt]* *.test-d.* test.js test.[cm]js test.ts test[-_]*.js
        test[-_]*.[cm]js *_test.js *-test.js *_test.ts *.tst.ts"""),
    test_folders=words("__test__ __mocks__ __snapshots__ __fixtures__ cypress test-d"),
    runner_files=words("""jest.config.* jest.setup.* jest-setup.* setuptests.* vitest.config.*
        vitest.setup.* vitest.workspace.* vite.config.* .mocharc* mocha.opts ava.config.* .taprc
        .c8rc* .nycrc* karma.conf.* playwright.config.*"""),
    dependency_files=words("package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb"),
    build_files=words("""tsconfig*.json jsconfig.json jsr.json deno.json turbo.json nx.json
        lerna.json biome.json* pnpm-workspace.yaml gulpfile.* gruntfile.*"""),
    tool_configs=(rf"({'|'.join(_CONFIGURED_TOOLS)})\.config\.\w+",),
    stub_files=("*.d.ts", "*.d.[mc]ts"),
    mixed_files={
        "package.json": {
            Kind.TESTS: "jest mocha vitest ava tap c8 nyc",
            Kind.DEPENDENCIES: "dependencies *Dependencies overrides resolutions",
            Kind.COSMETIC: "version",
        },
    },
    build_settings=("tsconfig.json",),
    cache_folders=words("node_modules .turbo .nx .parcel-cache .nyc_output .pnpm-store"),
    litter_files=(".eslintcache", "*.tsbuildinfo"),
    entry_keys=("bin", "main", "exports"),
    library_suffixes=(lambda read: ("js", "ts") if b'"files"' in read("package.json") else (),),
    shipping_lists=(_shipping_lists,),
    import_aliases=(aliases,),
    packaging_files=(
        *words("package.json tsconfig*.json jsconfig.json"),
        *(f"{tool}.config.*" for tool in _BUNDLERS),
    ),
    type_checks=(type_checks,),
    builds=(builds,),
    dead_ends={"package.json": dead_ends},
    commented_json=words("""tsconfig*.json jsconfig*.json .eslintrc.json .babelrc.json .swcrc
        .mocharc.json deno.json turbo.json nx.json biome.json typedoc.json tslint.json rush.json
        api-extractor*.json .oxlintrc.json"""),
    launchers=(r"npx(?: -\S+)*|bunx|(?:pnpm|npm|yarn) exec(?: --)?",),
    script_runners=dict.fromkeys(_SCRIPT_RUNNERS, "package.json"),
    main_task_files=dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json"),
    missing={
        r'(?:npm (?:error|ERR!)| ?ERR_PNPM_NO_SCRIPT ) Missing script: "?([^\s"]+)': "the script ",
        r'error Command "(\S+)" not found': "the script ",
    },
    load_errors=(r"SyntaxError\b|Error(?: \[\w+\])?: Cannot find ",),
    cached=(
        r"cache hit, (?:replaying|suppressing) ",
        r".*\[(?:(?:local|remote) cache|existing outputs match the cache)",
    ),
    echoes=(r"> (?!\S+@\S* |Task :)", r"\$ "),
    hooks=(Path(__file__).with_name("hooks"),),
    hook_variables=("NODE_OPTIONS",),
    prepare=(_prepare,),
    missing_names=(
        r"is not (a function|a constructor|defined)\b|Cannot find (module|package)",
        r"does not provide an export named|Failed to (resolve import|load url)",
        r"No \S+ export is defined|does not exist in the provided object",
        r"\bTS(2304|2305|2307|2339|2353|2554|2724)\b",
    ),
    skip_markers=(r"\b((it|test|describe|suite|this|t)\.([sS]kip|todo)|x(it|test|describe)\()",),
    focus_markers=(
        r"(describe|it|test|suite|context)\.only\b",
        r"f(it|describe|context)[ (]\s*['\"`]",
    ),
    assertions=(r"\bexpect\(|\.should\b",),
    test_words=("jest", "mocha"),
    packages=(packages,),
    unmet=(unmet,),
    other_copy=(other_copy,),
    uncopied=(".turbo", ".nx"),
    uncopied_in={"node_modules": (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")},
    is_linked=(is_installed_package,),
    installed_folders=("node_modules",),
    generated=(r"\.(node|[cm]?[jt]sx?)$",),
    passed_variables=("NODE_ENV", "NODE_OPTIONS", "NODE_PATH"),
    tasks_in=(_scripts,),
    task_programs=words("node deno gulp grunt ng react-scripts playwright"),
    checkers={
        r"(?:vue-)?tsc|tsd|svelte-check|flow check": Purpose.TYPES,
        r"eslint|oxlint|stylelint|xo|standard|jshint|tslint|biome (?:ci|check|lint)": Purpose.LINT,
        r"prettier(?=.* (?:--check|-c|-l|--list-different)\b)": Purpose.LINT,
        r"ava|tape?|uvu|jasmine|karma|cypress run|(?:npm|pnpm) t": Purpose.TESTS,
    },
    lenient_flags=(
        r"--pass-?[wW]ith-?[nN]o-?[tT]ests(?!=false)|--pass-on-failing-test-suite|--noCheck",
        r"--testPathIgnorePatterns|--testNamePattern|--f?grep|--test-(?:name|skip)-pattern",
        r"--onlyChanged|--changedSince|--changed|--test-only",
    ),
    lenient_settings=(r"(?:passWithNoTests|dangerouslyIgnoreUnhandledErrors)\s*:\s*true",),
    floors=(r"""\b(lines|branches|functions|statements)["']?(?: *: *|[ =])([\d.]+)""",),
    focus_code=(
        r"(?:describe|it|test|suite|context|specify)(?:\s*\.\w+)*?\s*\.only\b",
        r'f(?:it|describe|context)(?:\.each\b|\(\s*""\s*,\s*(?:async\b|function\b|[\w(), ]+=>))',
        r'(?:describe|it|test|suite|t\.test)\(\s*""\s*,\s*\{[^{}]*\bonly: *true',
    ),
    picking_flags=(
        r"--(?:only-?[cC]hanged|changed|last-?[cC]ommit|only-?[fF]ailures|find-?[rR]elated)",
        r"\bjest\b.* -[of]\b|\bvitest\b.* related\b|\baffected\b|--since\b|--filter\W+\[",
    ),
    picking_settings=(r"""\b(?:onlyChanged|changedSince|lastCommit|changed)["']?\s*:""",),
)
