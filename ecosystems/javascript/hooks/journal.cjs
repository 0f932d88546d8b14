// Writes the journal of one run (see checks/journal.py). Tests may stub `fs` or `JSON`, so what is
// needed of them is bound first.
"use strict";
const { openSync, readFileSync, writeSync } = require("fs");
const { join, relative, resolve } = require("path");
const { stringify } = JSON;

const shared = join(__dirname, "..");
const MESSAGE_CHARS = 2000;
const MOST_FRAMES = 8;

// The project's own frames that are nearest to the throw.
const framesOf = (stack) =>
  (typeof stack === "string" ? stack : "")
    .split("\n")
    .filter((line) => /^\s+at .*:\d/.test(line) && !/node_modules|[( ]node:/.test(line))
    .slice(0, MOST_FRAMES)
    .map((line) => line.trim().replace("file://", "").slice(0, MESSAGE_CHARS))
    .join("\n");

exports.scratchFile = (extension) =>
  join(shared, "reports", `${Date.now()}-${process.pid}.${extension}`);

exports.open = (runner) => {
  const folder = readFileSync(join(shared, "folder"), "utf8");
  const start = process.cwd();
  const file = openSync(exports.scratchFile("jsonl"), "a");
  const write = (entry) => writeSync(file, stringify(entry) + "\n");
  write({ runner });
  return {
    add(path, titles, outcome, message, retried, stack = message) {
      const name = path ? relative(folder, resolve(start, path)) : null;
      const id = [name, ...titles].filter(Boolean).join(" > ");
      const said = { message: (message || "").slice(0, MESSAGE_CHARS), trace: framesOf(stack) };
      write({ id, file: name, outcome, ...said, retried });
    },
    end: write,
  };
};

exports.describe = (error) =>
  error && error.message !== undefined ? `${error.name}: ${error.message}` : String(error);
