// Runs in each process in which `node --test` runs one file, and hears the events of its tests.
// A reporter of ours would clash with the user's, and could not tell an early exit from a pass.
"use strict";
const { Readable } = require("stream");
const journals = require("./journal.cjs");

const journal = journals.open("node");
const file = process.argv[1];
const titles = []; // of the tests being reported, outermost first
const children = []; // for each of them, the outcomes of its subtests
let waiting = 0;
let reported = 0;
let crash;

function hear(type, test) {
  if (type === "test:enqueue" && test.nesting === 0) waiting += 1;
  if (type === "test:start") {
    titles.splice(test.nesting, Infinity, test.name);
    children.splice(test.nesting, Infinity, new Set());
  }
  if (type !== "test:pass" && type !== "test:fail") return;
  const details = test.details || {};
  const isSkipped = test.skip !== undefined || test.todo !== undefined;
  let outcome = isSkipped ? "skipped" : type === "test:pass" ? "passed" : "failed";
  const below = children[test.nesting] || new Set();
  if (outcome === "passed" && below.has("skipped") && !below.has("passed")) outcome = "skipped";
  if (test.nesting === 0) waiting -= 1;
  else if (children[test.nesting - 1]) children[test.nesting - 1].add(outcome);
  reported += 1;
  if (details.type === "suite" && (outcome !== "failed" || below.has("failed"))) return;
  const error = details.error && (details.error.cause || details.error);
  const message = outcome === "failed" ? journals.describe(error) : "";
  const path = [...titles.slice(0, test.nesting), test.name];
  journal.add(file, path, outcome, message, false, message && error && error.stack);
}

const emit = Readable.prototype.emit;
let stream; // the first is the file's own; a test may make others with `run()`
Readable.prototype.emit = function (type, data) {
  if (typeof type === "string" && type.startsWith("test:") && data) {
    stream = stream || this;
    if (this === stream) hear(type, data);
  }
  return emit.apply(this, arguments);
};

process.on("uncaughtExceptionMonitor", (error) => (crash = crash || error));
process.on("exit", (code) => {
  if (code && !reported && !waiting) {
    const message = crash ? journals.describe(crash) : `exit ${code}`;
    journal.add(file, [], "load_error", message, false, crash && crash.stack);
  }
  journal.end({ exit: code, unfinished: waiting > 0 ? "a file exited before its last case" : "" });
});
