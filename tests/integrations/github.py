"""A loopback stand-in for GitHub's API, and a runner for the example workflow's jobs."""

import base64
import gzip
import json
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import yaml

from tests.integrations.pages import ROOT
from tests.review.repos import Repo

BOT = {"login": "github-actions[bot]", "type": "Bot"}
ACCESS = {"owner": "admin", "writer": "write", "reader": "read", BOT["login"]: "write"}
READ, WRITE = "token-that-reads", "token-that-writes"
_PAGE = 2


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v3"
        self.comments, self.uploads, self.faults, self.head = [], [], [], None
        self.title, self.labels = "", []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def say(self, login, body):
        user = BOT if login == BOT["login"] else {"login": login, "type": "User"}
        number = len(self.comments) + 1
        known = {"author_association": "MEMBER", "html_url": f"comment-{number}"}
        self.comments.append({"id": number, "user": user, "body": body} | known)

    @property
    def posted(self):
        return [each["body"] for each in self.comments if each["user"] == BOT]

    def reply(self, method, path, page, token, body):
        path = path.removeprefix("/api/v3").removeprefix("/repos/acme/calc")
        if self.faults:
            return self.faults.pop(0), {"message": "Trouble\n::error::100%"}
        if token not in (READ, WRITE):
            return 401, {"message": "Bad credentials"}
        if path == "/user" or (method != "GET" and token != WRITE):
            return 403, {"message": "Resource not accessible by integration"}
        match method, path.strip("/").split("/"):
            case "GET", ["issues", "7", "comments"]:
                return 200, self.comments[(page - 1) * _PAGE : page * _PAGE]
            case "GET", ["collaborators", login, "permission"] if login in ACCESS:
                return 200, {"permission": ACCESS[login]}
            case "GET", ["pulls", "7"]:
                about = {"title": self.title, "labels": [{"name": name} for name in self.labels]}
                return 200, {"number": 7, "head": {"sha": self.head}} | about
            case "GET", ["pulls", "8"]:
                return 200, {"number": 8, "head": {"sha": "another"}}
            case "GET", ["issues", "8", "comments"]:
                return 200, []
            case _, ["issues", *_] if len(body["body"]) > 65_536:
                return 422, {"message": "Body is too long"}
            case "POST", ["issues", "7", "comments"]:
                self.say(BOT["login"], body["body"])
                return 201, self.comments[-1]
            case "PATCH", ["issues", "comments", number]:
                self.comments[int(number) - 1]["body"] = body["body"]
                return 200, {}
            case "POST", ["code-scanning", "sarifs"]:
                sarif = json.loads(gzip.decompress(base64.b64decode(body["sarif"])))
                self.uploads.append(body | {"sarif": sarif})
                return 202, {"id": "1"}
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        page = int(parse_qs(url.query).get("page", [1])[0])
        token = self.headers["Authorization"].removeprefix("Bearer ")
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        status, reply = server.reply(self.command, url.path, page, token, body)
        self.send_response(status)
        if isinstance(reply, list) and page * _PAGE < len(server.comments):
            self.send_header("Link", f'<{server.url}/next?page={page + 1}>; rel="next"')
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


class PullRequest:
    """Its target has moved on since it was opened, and the checkout is of the merge."""

    def __init__(self, folder, github, base, change, title="Fix half"):
        self.folder, self.github, self.title = folder, github, title
        self.github.title, self.group = title, None
        self.origin = Repo(folder / "origin").commit("Start", base)
        self.origin.git("branch", "fix")
        self.origin.commit("Add something untested", {"later.py": "x = 1"})
        self.push(change)

    def push(self, change):
        git = self.origin.git
        git("checkout", "-q", "fix")
        self.origin.commit("Work", change)
        self.github.head = self.head = git("rev-parse", "HEAD")
        git("checkout", "-q", "--detach", "main")
        git("merge", "-q", "--no-ff", "--no-edit", "fix")
        git("update-ref", "refs/pull/7/merge", "HEAD")
        self.merge = git("rev-parse", "HEAD")

    def enqueue(self, ahead, number=7, target="main"):
        """Squashed onto the entry ahead, with a message that names another pull request."""
        git = self.origin.git
        git("checkout", "-q", "--detach", "main")
        self.origin.commit("The entry ahead (#6)", ahead)
        base = git("rev-parse", "HEAD")
        git("merge", "-q", "--squash", "fix")
        git("commit", "-qm", "Merge pull request #7 (#7)" if number != 7 else "Fix (#8)")
        ref = f"refs/heads/gh-readonly-queue/{target}/pr-{number}-{base}"
        git("update-ref", ref, "HEAD")
        self.merge, self.group = git("rev-parse", "HEAD"), {"base_sha": base, "head_ref": ref}

    def checkout(self, into):
        clone = Repo(into)
        clone.git("init", "-q", "--template=")
        refs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/pull/7/merge:refs/remotes/pull/7")
        clone.git("fetch", "-q", self.origin.root, *refs)
        clone.git("checkout", "-q", "--detach", self.merge)

    def variables(self, temp, event_name="pull_request"):
        event = {
            "pull_request": {
                "number": 7,
                "title": self.title,
                "body": f"Why: {self.title}",
                "head": {"sha": self.head},
            }
        }
        if self.group:
            event_name, event = "merge_group", {"merge_group": self.group}
        temp.mkdir(parents=True, exist_ok=True)
        (temp / "event.json").write_text(json.dumps(event))
        return {
            "RUNNER_TEMP": str(temp),
            "RUNNER_ENVIRONMENT": "self-hosted",  # so that no package is installed
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_API_URL": self.github.url,
            "GITHUB_SERVER_URL": "https://github.invalid",
            "GITHUB_REPOSITORY": "acme/calc",
            "GITHUB_RUN_ID": "1",
            "GITHUB_BASE_REF": "" if self.group else "main",
            "GITHUB_REF": self.group["head_ref"] if self.group else "refs/pull/7/merge",
            "GITHUB_SHA": self.merge,
        }


WORKFLOW = yaml.safe_load((ROOT / "examples/ci/github.yml").read_text())
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


class Job:
    """Runs a job of the example. Only our own action's scripts are real; the rest is played.

    With no `source`, the step that installs is left out, and the `reverdict` on PATH is used.
    """

    def __init__(self, name, pull, *, fork=False, source=None, env=os.environ, **inputs):
        job, machine = WORKFLOW["jobs"][name], pull.folder / name
        shutil.rmtree(machine, ignore_errors=True)
        self.temp, self.workspace, self._source = machine / "temp", machine / "work", source
        self.workspace.mkdir(parents=True)
        self._env = {**env, **pull.variables(self.temp), "GITHUB_ACTION_PATH": str(source)}
        writes = "write" in job["permissions"].values() and not fork
        self._context = {"github.token": WRITE if writes else READ, "runner.temp": str(self.temp)}
        self.code, self.log = 0, ""
        for step in job["steps"]:
            used, given = step.get("uses", "").partition("@")[0], step.get("with", {})
            if used == "actions/checkout":
                pull.checkout(self.workspace)
            elif used == "OWNER/reverdict":
                self._act(given | {key.replace("_", "-"): value for key, value in inputs.items()})
            elif used.endswith("-artifact"):
                places = [self._fill(given["path"]), pull.folder / given["name"]]
                origin, target = places if "upload" in used else places[::-1]
                shutil.rmtree(target, ignore_errors=True)
                if os.path.exists(origin):  # noqa: PTH110
                    shutil.copytree(origin, target)

    def _fill(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self._context[found[1]], text)

    def _act(self, given):
        for name, declared in ACTION["inputs"].items():
            self._context[f"inputs.{name}"] = given.get(name, self._fill(declared["default"]))
        steps = ACTION["runs"]["steps"]
        if not self._source:
            (self.temp / "reverdict-tools/bin").mkdir(parents=True)
            (self.temp / "reverdict-tools/bin/reverdict").symlink_to(shutil.which("reverdict"))
        for step in steps if self._source else steps[1:]:
            due = step.get("if") in (None, f"inputs.step == '{self._context['inputs.step']}'")
            if due and not self.code:
                done = subprocess.run(
                    ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                    cwd=self._fill(step.get("working-directory", str(self.workspace))),
                    env=self._env | {k: self._fill(v) for k, v in step.get("env", {}).items()},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                )
                self.code, self.log = done.returncode, self.log + done.stdout

    def read(self, name):
        return (self.temp / name).read_text()

    @property
    def commands(self):
        """The lines of the log that the runner would obey."""
        obeyed = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        return re.findall(r"(?m)^\s*::.*|.*##\[.*", obeyed)
