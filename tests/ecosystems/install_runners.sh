#!/usr/bin/env bash
# Installs the real test runners, then runs the tests that need them. Arguments go to pytest.
# Needs Debian or Ubuntu (as root or with sudo), and micromamba for Go, Gradle and .NET.
set -euo pipefail
cd "$(dirname "$0")/../.."
python="${PYTHON:-$PWD/.venv/bin/python}"
tools="${XDG_CACHE_HOME:-$HOME/.cache}/reverdict-dev/runners"
mkdir -p "$tools"

debian=(bats junit4 libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java
  maven-debian-helper phpunit ruby ruby-minitest ruby-rspec)
for pair in cargo:cargo cmake:cmake g++:g++ javac:default-jdk-headless make:make mvn:maven npm:npm prove:perl; do
  command -v "${pair%:*}" >/dev/null || debian+=("${pair#*:}")
done
if ! dpkg -s "${debian[@]}" >/dev/null 2>&1; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update
  $sudo apt-get install -y --no-install-recommends "${debian[@]}"
fi

if [ ! -x "$tools/node/node_modules/.bin/mocha" ]; then
  npm install --prefix "$tools/node" jest@30 vitest@4 mocha@12
fi
if [ ! -d "$tools/components/node_modules/svelte" ]; then
  npm install --prefix "$tools/components" vitest@3 vite@6 vue@3 @vitejs/plugin-vue@5 svelte@5 \
    @sveltejs/vite-plugin-svelte@5
fi
if [ ! -x "$tools/py/bin/tox" ]; then
  "$python" -m venv "$tools/py"
  "$tools/py/bin/pip" install pytest pytest-rerunfailures tox
fi
[ -x "$tools/go/bin/go" ] || micromamba create -y -p "$tools/go" -c conda-forge go-nocgo
[ -x "$tools/gradle/bin/gradle" ] || micromamba create -y -p "$tools/gradle" -c conda-forge --no-deps gradle
[ -d "$tools/dotnet/lib/dotnet" ] || micromamba create -y -p "$tools/dotnet" -c conda-forge dotnet-sdk

export DOTNET_ROOT="$tools/dotnet/lib/dotnet" DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
export JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC" # for short runs
export REVERDICT_COMPONENT_PACKAGES="$tools/components/node_modules"
export PATH="$tools/node/node_modules/.bin:$tools/go/bin:$tools/gradle/bin:$DOTNET_ROOT:$PATH:$tools/py/bin"
# With this set, a missing runner fails its tests instead of skipping them.
export REVERDICT_RUNNERS_PYTHON="$tools/py/bin/python"
exec "$python" -m pytest -m "runners or not runners" tests/ecosystems/test_runners.py tests/checks/test_run.py \
  tests/ecosystems/test_grammars.py tests/ecosystems/test_languages.py tests/review "$@"
