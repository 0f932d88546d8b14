import tomllib
from pathlib import Path

import pytest

from reverdict.fsm.errors import Refusal
from reverdict.fsm.seats import SeatSpec
from reverdict.seats.config import load_config, resolve_seat
from reverdict.seats.kinds import vendor
from reverdict.seats.providers import key_name
from reverdict.workspace.settings import parse_settings

CLEAN = """\
# Café
[seats.local]
kind = "openai"
model = "llama3:8b"
base_url = "http://127.0.0.1:11434/v1"
prices = { input = 1, output = 2.5 }

[seats.router]
kind = "openai"
model = "qwen/qwen3-coder"
base_url = "https://openrouter.ai/api/v1"
api_key_env = "ROUTER"

[seats.codex]
read_whole_disk = true

[panels.cheap]
seats = ["local", "router", "claude-code"]
"""
SECRET = "sk-proj-0123456789abcdefghijKLMNOP"


@pytest.fixture
def loaded(config):
    config.write_text(CLEAN, encoding="utf-8")
    return load_config()


def test_seats_panels_and_key_names_are_read(loaded):
    assert loaded.seats["local"].prices.output == 2.5
    assert loaded.panels == {"cheap": ("local", "router", "claude-code")}
    assert {"ROUTER", "OPENAI_API_KEY", "GEMINI_API_KEY"} <= loaded.key_names


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(loaded, config, encoding):
    config.write_text(CLEAN, encoding=encoding, newline="\r\n")
    assert load_config() == loaded


def test_the_default_place_is_the_platform_s(monkeypatch, tmp_path):
    monkeypatch.delenv("REVERDICT_CONFIG")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert (load_config().path, load_config().seats) == (tmp_path / "reverdict/config.toml", {})


@pytest.mark.parametrize(
    ("text", "kind", "model", "whose"),
    [
        ("local", "openai", "llama3:8b", "local"),
        ("router", "openai", "qwen/qwen3-coder", "qwen"),
        ("local:qwen3:4b", "openai", "qwen3:4b", "local"),
        ("openai:ft:gpt:acme", "openai", "ft:gpt:acme", "openai"),
        ("claude-code", "claude-code", None, "anthropic"),
        ("rules", "rules", None, "rules"),
        ("host:opus", "host", "opus", "host"),
    ],
)
def test_a_seat_is_a_name_or_a_kind_with_an_optional_model(loaded, text, kind, model, whose):
    spec = resolve_seat(loaded, text)
    assert (spec.name, spec.kind, spec.model, vendor(spec)) == (text, kind, model, whose)


def test_another_model_keeps_the_seat_s_settings_but_not_its_prices(loaded):
    assert resolve_seat(loaded, "codex:gpt-x").read_whole_disk
    assert resolve_seat(loaded, "local:other").prices is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("locl", "use one of local, router, codex, rules"),
        ("openai", "--seat openai:MODEL"),
        ("openai:", "names no model"),
        ("command", "needs its argv"),
        ("rules:x", "has no model"),
        (SECRET, "holds a key"),
    ],
)
def test_a_seat_that_cannot_be_resolved_is_refused(loaded, text, cause):
    with pytest.raises(Refusal, match=cause):
        resolve_seat(loaded, text)


def test_a_default_key_goes_only_to_its_own_provider(loaded):
    names = [key_name(resolve_seat(loaded, s)) for s in ("openai:m", "local", "router", "codex")]
    assert names == ["OPENAI_API_KEY", None, "ROUTER", None]


def test_a_key_exported_beside_a_base_url_does_not_go_to_the_provider(loaded, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:4000/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "the-gateway-s")
    spec = resolve_seat(load_config(), "openai:m")
    assert (spec.base_url, key_name(spec)) == ("http://127.0.0.1:4000/v1", "OPENAI_API_KEY")
    assert load_config().seats["local"] == loaded.seats["local"]


def refusal_of(config, text):
    config.write_text(text)
    with pytest.raises(Refusal) as refused:
        load_config()
    assert "\n" not in str(refused.value)
    assert str(config) in str(refused.value)
    return str(refused.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[seat.x]", "seat: unknown key"),
        ("[seats.x", "at end of document"),
        pytest.param("seats = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="lists"),
        pytest.param("a = " + "{a = " * 5000 + "1" + "}" * 5000, "nested too deeply", id="tables"),
        pytest.param("seats = " + "9" * 5000, "digits", id="number"),
        ("[seats.x]", "kind: Field required"),
        ("[seats.rules]", "cannot be named 'rules'"),
        ('[seats."a=b"]', "cannot be named 'a=b'"),
        ('[seats.x]\nkind = "ollama"', "unknown kind 'ollama'"),
        ("[seats.openai]\ntimeout = 5", "unknown key timeout; did you mean timeout_s?"),
        ("[seats.openai]\ntimeout_s = nan", "timeout_s must be a number above 0"),
        ("[seats.openai]\nconcurrency = 0", "concurrency must be a number above 0"),
        ("[seats.openai]\nprices = { input = -1, output = 1 }", "prices must be 0 or more"),
        ('[seats.openai]\nbase_url = "localhost:8080"', "base_url must be a URL"),
        ('[seats.openai]\nbase_url = "http://localhost:80a"', "base_url must be a URL"),
        ('[seats.openai]\nargv = ["x"]', "takes no argv"),
        ('[seats.gemini-cli]\neffort = "low"', "takes no effort"),
        ("[seats.anthropic]\nmax_list_items = 1", "for a local openai seat"),
        ("[seats.command]", "needs argv"),
        ('[seats.command]\nargv = "python agent.py"', "argv is a list"),
        ('[seats.claude-code]\nbase_url = "http://127.0.0.1:1"', "your login would be sent"),
        ("[panels.p]\nseat = []", "panels.p.seat: unknown key"),
    ],
)
def test_a_mistake_is_named(config, text, cause):
    assert cause in refusal_of(config, text)


def test_a_key_with_thousands_of_dots_is_named(config):
    text = "[seats.codex]\nmodel" + ".a" * 2000 + " = 1"
    try:
        tomllib.loads(text)
        cause = "model"
    except RecursionError:  # newer versions of Python refuse it themselves
        cause = "nested too deeply"
    assert cause in refusal_of(config, text)


@pytest.mark.parametrize(
    "line",
    [
        f'api_key = "{SECRET}"',
        f'api_key_env = "{SECRET}"',
        'api_key_env = "hunter2hunter2"',
        'base_url = "https://me:hunter2@example.com/v1"',
        'base_url = "https://example.com/v1?key=hunter2"',
        f'base_url = "https://example.com/{SECRET}/v1"',
        f'argv = ["codex", "{SECRET}"]',
        'argv = ["codex", "--api-key", "hunter2"]',
        'argv = ["env", "MY_TOKEN=hunter2", "codex"]',
    ],
)
def test_a_secret_in_the_config_is_refused_and_not_repeated(config, line):
    message = refusal_of(config, f"[seats.codex]\n{line}")
    assert "variable" in message
    assert SECRET not in message
    assert "hunter2" not in message


@pytest.mark.parametrize("value", ["[" * 5000 + "]" * 5000, "9" * 5000], ids=["lists", "number"])
def test_a_project_s_file_that_breaks_the_parser_is_refused_too(value):
    with pytest.raises(Refusal, match="is not valid TOML"):
        parse_settings(f"rounds = {value}".encode())


def test_a_command_s_ordinary_arguments_are_not_taken_for_secrets(config):
    config.write_text(
        "[seats.command]\nargv = ['sh', '-c', 'agent --max-tokens 9 --token-file t --api-key $K']"
    )
    assert load_config().seats["command"].argv[0] == "sh"


def test_the_documented_setups_load(config):
    page = (Path(__file__).parents[2] / "docs/seats.md").read_text(encoding="utf-8")
    config.write_text(page.split("```toml")[1].partition("```")[0])
    assert resolve_seat(load_config(), "openrouter:vendor/model").api_key_env
    keys = set(SeatSpec.model_fields) - {"name"}
    assert {key for key in keys if f"`{key}`" not in page} == set()
