"""The languages of the JVM, with Maven and Gradle, which write JUnit reports inside the project.

Reports of earlier builds stay in place, and a build cache restores them with new file times. So a
report counts only if both the file and the time stamped inside it are newer than the check.
"""

import os
import re
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from reverdict.ecosystems.ecosystem import Ecosystem, Env, words
from reverdict.ecosystems.java.language import Java
from reverdict.ecosystems.java.runners import Gradle, Maven
from reverdict.ecosystems.members import grammars_of
from reverdict.ecosystems.projects import Folder, InstalledTools, Stack
from reverdict.ecosystems.runner import CALL, Invocation
from reverdict.ecosystems.unparsed import by_suffix

_MARKERS = ("pom.xml", "*.gradle", "*.gradle.kts", "*/pom.xml", "*/*.gradle", "*/*.gradle.kts")
_FOLDERS = {"surefire-reports": "maven", "failsafe-reports": "maven", "test-results": "gradle"}
_NEVER_INSIDE = frozenset({"node_modules", "classes", "test-classes", "resources"})
_STAMP = re.compile(rb'<testsuite [^>]*timestamp="([\d-]{10}T[\d:]{8})')
_GRADLE = re.compile(
    rf"{CALL}(?:(?:(?:ba)?sh|exec|nice|time|timeout \S+) +)*(?:[\w./-]*/)?gradlew?(?= )"
)
_SUFFIXES = ".java .kt .groovy .scala"
_COMPILE_ERROR = r"\S+\.java:\d+: error: "
_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
_GRADLE_FILES = (*_GRADLE_BUILDS, "settings.gradle", "settings.gradle.kts")


def _maven(folder: Folder) -> InstalledTools:
    program = _wrapper(folder, "mvnw") or "mvn"
    has_modules = re.search(r"<module>|<subproject>", folder.text("pom.xml"))
    covers = folder.members if has_modules else ()
    return InstalledTools(
        f"{program} test", None, f"{program} package -DskipTests", "maven", covers
    )


def _gradle(folder: Folder) -> InstalledTools:
    program = _wrapper(folder, "gradlew") or "gradle"
    covers = folder.members if folder.has("settings.gradle", "settings.gradle.kts") else ()
    return InstalledTools(f"{program} test", None, f"{program} assemble", "gradle", covers)


def _wrapper(folder: Folder, script: str) -> str | None:
    for way, place in folder.upward():
        if place.has(script):
            path = f"{way or './'}{script}"
            # A zip file or a commit from Windows loses the executable bit.
            return path if place.is_executable(script) else f"sh {path}"
    return None


def _prepare(run: Invocation) -> None:
    """Gradle takes a hook from no variable, so a script must pass ours on itself."""
    if run.counted:
        run.env["REVERDICT_GRADLE_HOOK"] = str(run.hooks / "rerun.gradle")
        hook = shlex.quote(run.env["REVERDICT_GRADLE_HOOK"])
        run.command = _GRADLE.sub(lambda found: f"{found[0]} -I {hook}", run.command)
        if _may_report(run):
            places = shlex.join([str(run.shared / "started"), str(run.reports / "jvm")])
            keep = f"sh {shlex.quote(str(run.hooks / 'keep_reports.sh'))} {places}"
            run.command = f"(\n{run.command}\n)\nstatus=$?\n{keep} 2>/dev/null\nexit $status"


def _may_report(run: Invocation) -> bool:
    is_named = re.search(r"\b(?:mvn|gradle)", run.command)
    return bool(is_named) or any(any(run.folder.glob(marker)) for marker in _MARKERS)


def _fresh_reports(run: Invocation) -> list[tuple[Path, str]]:
    kept, started = run.reports / "jvm", run.shared / "started"
    if not started.exists() or not _may_report(run):
        return []
    folder = kept if kept.exists() else run.folder  # as when the check was killed
    since = started.stat().st_mtime
    return [report for report in _reports(folder) if _is_fresh(*report, since)]


def _reports(folder: Path) -> Iterator[tuple[Path, str]]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NEVER_INSIDE)
        parts = Path(parent).relative_to(folder).parts
        if runner := next((_FOLDERS[part] for part in parts if part in _FOLDERS), None):
            names = sorted(name for name in files if re.fullmatch(r"TEST-.*\.xml", name))
            yield from ((Path(parent, name), runner) for name in names)


def _is_fresh(path: Path, runner: str, since: float) -> bool:
    try:
        stat = path.stat()
        if not path.is_file() or min(stat.st_mtime, stat.st_ctime) <= since:
            return False
        if runner == "maven":
            return True
        with path.open("rb") as file:
            stamp = _STAMP.search(file.read(4096))
        written = datetime.fromisoformat(stamp[1].decode() if stamp else "")
    except (OSError, ValueError):
        return False
    return written.replace(tzinfo=UTC).timestamp() >= int(since)


def _without_daemon(env: Env, folder: Path) -> Env:
    """One that was started outside the isolation would build the files that it sees there."""
    registry = shlex.quote(f"-Dorg.gradle.daemon.registry.base={folder}/.gradle/daemon")
    options = f"{env.get('GRADLE_OPTS', '')} -Dorg.gradle.daemon=false {registry}"
    return {"GRADLE_OPTS": options.strip()}


_JAVA = Java("java", ".java")
ECOSYSTEM = Ecosystem(
    languages=(_JAVA, *by_suffix(".kt .groovy .scala")),
    grammars=grammars_of(_JAVA),
    load_errors=(_COMPILE_ERROR,),
    missing_names=(
        _COMPILE_ERROR,
        r"\b(NoSuch(Method|Field)|NoClassDefFound|ClassNotFound|AbstractMethod)(Error|Exception)",
    ),
    skip_markers=(r"@(Ignore|Disabled)\b",),
    isolated_env=(_without_daemon,),
    stacks=(
        Stack("maven", ("pom.xml",), words(_SUFFIXES), _maven, needs_marker=True),
        Stack("gradle", _GRADLE_FILES, words(_SUFFIXES), _gradle, needs_marker=True),
    ),
    runners=(Maven, Gradle),
    build_files=words("pom.xml *.gradle *.gradle.kts gradlew*"),
    cache_folders=(".gradle",),
    output_folders={"target": ("pom.xml",), "build": _GRADLE_BUILDS},
    hooks=(Path(__file__).with_name("hooks"),),
    prepare=(_prepare,),
    junit_reports=(_fresh_reports,),
    generated=(r"\.(class|jar)$",),
    passed_variables=("JAVA_HOME",),
    prefix_variables=("JAVA_HOME",),
    marked_parts={"lib/jrt-fs.jar": ("conf", "release"), "bin/m2.conf": ("boot", "conf/logging")},
    stores=(("HOME", ".", (".m2/repository",)),),
    task_programs=words("mvn mvnw gradle gradlew sbt"),
    lenient_flags=(r"-D(?:skipTests|maven\.test\.(?:skip|failure\.ignore))(?!=false)|-x test",),
    lenient_settings=(r"ignoreFailures\s*=\s*true|<(?:testFailureIgnore|skipTests)>true",),
)
