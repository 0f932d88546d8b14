"""Which `dotnet test` a folder of projects needs."""

import pytest

from reverdict.workspace.profile import detect

TESTS = '<PackageReference Include="xunit" />'
TWO = {"src/A/A.csproj": "", "src/A/A.cs": "", "tests/B/B.csproj": TESTS}
NEWER = {"global.json": '{"test": {"runner": "Microsoft.Testing.Platform"}}'}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (TWO | {"A.sln": ""}, "dotnet test"),
        (TWO | {"A.sln": "", "B.slnx": ""}, "dotnet test ./tests/B/B.csproj"),
        (TWO | NEWER, "dotnet test --project ./tests/B/B.csproj"),
        ({"A.csproj": "", "A.cs": ""}, None),
    ],
)
def test_its_command(files, command, repo):
    profile = detect(repo.write(files).root)
    assert (profile.stack, profile.test_command) == ("dotnet", command)


def within(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (TWO | {"A.sln": ""}, "dotnet test"),
        (TWO, "dotnet test ./tests/B/B.csproj"),
        (within("api", TWO), "dotnet test ./api/tests/B/B.csproj"),
        (within("api", TWO | {"A.slnx": ""}), "(cd api && dotnet test)"),
        (within("api", TWO | NEWER), "(cd api && dotnet test --project ./tests/B/B.csproj)"),
        ({"A.Tests.fsproj": ""}, "dotnet test"),
        ({"native/A.sln": "", "native/A.vcxproj": ""}, None),
        (within("examples", TWO) | within("tests/data", TWO), None),
    ],
)
def test_beside_another_stack(files, command, repo):
    go = {"tool/go.mod": "module tool\n", "tool/a.go": "", "tool/a_test.go": ""}
    profile = detect(repo.write(files | go).root)
    assert ("dotnet" in profile.stacks) == bool(command)
    steps = profile.test_command.replace("(cd tool && go test ./...)", "")
    assert steps.strip(" &") == (command or "")
