// Loaded by every Node process that a check starts. It acts only in a test runner, and not in a
// runner that a test started.
"use strict";
const fs = require("fs");

const args = process.argv.slice(2);
const has = (flags) => args.some((arg) => flags.test(arg));
const journals = () => require("./journal.cjs");

function addArguments(...extra) {
  const dashes = process.argv.indexOf("--");
  process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...extra);
}

// A control swaps files, which would change what a runner picks. So there it takes all its tests.
const runsAll = Boolean(process.env.REVERDICT_ALL_TESTS);

// Takes out the flags that match, and with those that `takesValue` matches, the word after.
function dropArguments(flags, takesValue) {
  const isValue = (arg, at) => takesValue.test(process.argv[at - 1]) && !arg.startsWith("-");
  const kept = process.argv.filter((arg, at) => at < 2 || !(flags.test(arg) || isValue(arg, at)));
  process.argv.splice(0, Infinity, ...kept);
}

// Jest and Vitest write the same JSON. It is missing if the run never reached its end.
function watchJson(runner, flagsFor) {
  const report = journals().scratchFile("json");
  const journal = journals().open(runner);
  addArguments(...flagsFor(report));
  process.on("exit", (code) => {
    let results;
    try {
      results = JSON.parse(fs.readFileSync(report, "utf8"));
    } catch (error) {
      return journal.end({ exit: code, unfinished: code ? "" : "stopped before its report" });
    }
    let unfinished = results.wasInterrupted ? "was interrupted" : "";
    for (const file of results.testResults) {
      copyFile(journal, file);
      // Jest's word for a skipped test is Vitest's for one that never ended.
      if (runner === "vitest" && file.assertionResults.some((test) => test.status === "pending")) {
        unfinished = "left some cases unfinished";
      }
    }
    journal.end({ exit: code || process.exitCode || (results.success ? 0 : 1), unfinished });
  });
}

function copyFile(journal, file) {
  const tests = file.assertionResults;
  for (const test of tests) {
    const outcome = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
    const failures = test.failureMessages || [];
    const retried = outcome === "passed" && (test.invocations > 1 || failures.length > 0);
    const message = outcome === "failed" ? failures[0] : "";
    journal.add(file.name, [...test.ancestorTitles, test.title], outcome, message, retried);
  }
  if (file.status === "failed" && !tests.some((test) => test.status === "failed")) {
    const message = (file.message || "").replace(/.*Test suite failed to run\S*\s*/, "");
    journal.add(file.name, [], tests.length ? "failed" : "load_error", message.trim());
  }
}

function watchJest() {
  if (has(/^(--(json|outputFile|listTests|showConfig|clearCache|init|version|help)|-[vh]$)/)) {
    return;
  }
  if (runsAll) {
    const picking = /^(-[of]$|--(only-?(changed|failures)|changed|last-?commit|find-?related))/i;
    dropArguments(picking, /^--changed-?since$/i);
    // The files to relate to are now patterns, and one that matches all outweighs them.
    if (has(/^--find-?related/i)) process.argv.splice(2, 0, ".");
    addArguments("--all");
  }
  watchJson("jest", (report) => ["--json", `--outputFile=${report}`]);
}

function watchVitest() {
  if (runsAll) {
    dropArguments(/^--changed(=|$)/, /^--changed$/);
    if (has(/^related$/)) process.argv.splice(process.argv.indexOf("related"), 1, "run", ".");
  }
  // Our --reporter would replace those in a configuration, whose files the user may need.
  const configs = fs.readdirSync(".").filter((name) => /^vite(st)?\..*\.?[cm]?[jt]s$/.test(name));
  const setsReporters = configs.some((name) => /reporters/.test(fs.readFileSync(name, "utf8")));
  const other = /^(--(outputFile|config|root|version|help|merge-?[rR]eports|reporter=json)|-[crvh]$|(json|list|bench|init)$)/;
  if (has(other) || (setsReporters && !has(/^--reporter/))) return;
  const usual = has(/^--reporter/) ? [] : ["--reporter=default"];
  watchJson("vitest", (report) => [...usual, "--reporter=json", `--outputFile.json=${report}`]);
}

function watchMocha() {
  if (args[0] !== "init") addArguments("--require", require.resolve("./mocha.cjs"));
}

// A narrowed trial names its files, for a `node --test` that would look for them itself.
function nameFiles(names) {
  const { join, resolve, sep } = require("path");
  const folder = fs.readFileSync(join(__dirname, "..", "folder"), "utf8");
  const files = names.split(" ").map((name) => resolve(folder, name));
  const own = files.filter((file) => file.startsWith(process.cwd() + sep) && fs.existsSync(file));
  process.argv.push(...own.map((file) => `.${file.slice(process.cwd().length)}`));
}

if (process.env.REVERDICT_FILES && process.execArgv.includes("--test")) {
  if (process.argv.length === 1) nameFiles(process.env.REVERDICT_FILES);
  delete process.env.REVERDICT_FILES;
}

function watcher() {
  if (process.env.NODE_TEST_CONTEXT) return () => require("./node_test.cjs");
  const program = process.argv[1] || "";
  if (/\/(\.bin\/jest|jest(-cli)?\/bin\/jest(\.js)?)$/.test(program)) return watchJest;
  if (/\/(\.bin\/vitest|vitest\/vitest\.mjs)$/.test(program)) return watchVitest;
  if (/\/(\.bin|mocha\/bin)\/_?mocha(\.js)?$/.test(program)) return watchMocha;
  return null;
}

const watch = !process.env.REVERDICT_INSIDE && watcher();
if (watch && require("worker_threads").isMainThread) {
  process.env.REVERDICT_INSIDE = "1";
  watch();
}
