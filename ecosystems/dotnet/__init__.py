"""C#, and `dotnet test`. MSBuild takes any variable for a property, even behind a script."""

import shlex
from pathlib import Path

from reverdict.ecosystems.dotnet.language import CSharp
from reverdict.ecosystems.dotnet.runners import COMPILE_ERROR, DotnetTest, reports_of
from reverdict.ecosystems.ecosystem import Ecosystem, Env, words
from reverdict.ecosystems.members import grammars_of
from reverdict.ecosystems.projects import Folder, InstalledTools, Stack, is_aside
from reverdict.ecosystems.runner import Invocation

_PROJECTS = (".csproj", ".fsproj", ".vbproj")
_SOLUTIONS = (".sln", ".slnx")
_TEST_SIGNS = words("microsoft.net.test.sdk istestproject>true mstest xunit nunit tunit")


def _is_on_new_platform(folder: Folder) -> bool:
    return "Microsoft.Testing.Platform" in folder.text("global.json")


def _tools(folder: Folder) -> InstalledTools:
    projects = [file for file in folder.files if file.endswith(_PROJECTS) and not is_aside(file)]
    tested = [
        project
        for project in projects
        if project.rpartition(".")[0].lower().endswith((".test", "tests"))
        or any(sign in folder.text(project).lower() for sign in _TEST_SIGNS)
    ]
    at_top = [f for f in folder.files if "/" not in f and f.endswith(_SOLUTIONS + _PROJECTS)]
    is_whole = len(at_top) == 1 and (at_top[0] not in projects or tested == at_top)
    flag = "--project " * _is_on_new_platform(folder)
    each = " && ".join(f"dotnet test {flag}{shlex.quote(f'./{path}')}" for path in sorted(tested))
    return InstalledTools(
        ("dotnet test" if is_whole else each) if tested else None,
        build="dotnet build" if len(at_top) == 1 else None,
        package_manager="nuget" if projects else None,
    )


def _prepare(run: Invocation) -> None:
    if run.counted:
        run.env |= {"DOTNET_CLI_UI_LANGUAGE": "en", "MSBUILDTERMINALLOGGER": "off"}
        has_own_results = "--collect" in run.command or "--results-directory" in run.command
        if not (has_own_results or _is_on_new_platform(Folder(run.folder, run.folder))):
            run.add("VSTestLogger", ";", "trx")
            run.env["VSTestResultsDirectory"] = str(run.reports)


def _without_servers(env: Env, folder: Path) -> Env:
    """One that was started outside the isolation would compile the files that it sees there."""
    return {
        "MSBUILDDISABLENODEREUSE": "1",
        "DOTNET_CLI_USE_MSBUILD_SERVER": "0",
        "UseSharedCompilation": "false",
        "UseRazorBuildServer": "false",
    }


_C_SHARP = CSharp("csharp", ".cs", grammar="tree_sitter_c_sharp:language")
ECOSYSTEM = Ecosystem(
    languages=(_C_SHARP,),
    grammars=grammars_of(_C_SHARP),
    stacks=(
        Stack(
            "dotnet",
            ("global.json",),
            (".cs", ".fs", ".vb"),
            _tools,
            module_suffixes=_PROJECTS,
            solution_suffixes=_SOLUTIONS,
        ),
    ),
    runners=(DotnetTest,),
    test_folders=words("*.test *.*tests"),
    runner_files=words("*.runsettings xunit.runner.json"),
    dependency_files=words("packages.lock.json directory.packages.props"),
    build_files=words("""*.csproj *.fsproj *.vbproj *.sln *.slnx directory.build.* global.json
        nuget.config"""),
    cache_markers=("project.assets.json",),
    load_errors=(COMPILE_ERROR,),
    prepare=(_prepare,),
    junit_reports=(reports_of,),
    isolated_env=(_without_servers,),
    missing_names=(r"\berror CS\d+: |\b(Missing(Method|Field|Member)|TypeLoad)Exception\b",),
    skip_markers=(r"\[(Ignore\b|(Fact|Theory)\(Skip\b)",),
    passed_variables=("DOTNET_ROOT", "NUGET_PACKAGES"),
    prefix_variables=("DOTNET_ROOT",),
    marked_parts={"host/fxr": words("dotnet host sdk sdk-manifests shared packs")},
    stores=(("NUGET_PACKAGES", ".nuget/packages", (".",)),),
    home_defaults={"NUGET_PACKAGES": ".nuget/packages"},
    task_programs=("dotnet",),
    lenient_flags=(r"dotnet test (?:\S+ )*?--(?:filter|ignore-exit-code)",),
)
