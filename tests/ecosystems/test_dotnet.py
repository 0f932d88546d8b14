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
