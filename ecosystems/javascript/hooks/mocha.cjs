// A global fixture (Mocha 8.2 and later), whose `this` is the runner. The user's reporter stays.
"use strict";
const journals = require("./journal.cjs");

exports.mochaGlobalSetup = function () {
  if (typeof this.on !== "function") return;
  const journal = journals.open("mocha");
  const isDry = Boolean(this._opts && this._opts.dryRun);
  let ended = false;
  // `.only` takes all other tests out of the suite, and no event tells of them.
  let dropped = 0;
  const { filterOnly } = this.suite;
  this.suite.filterOnly = function () {
    const all = this.total();
    const kept = filterOnly.call(this);
    dropped = all - this.total();
    return kept;
  };
  const add = (test, outcome, message, stack) => {
    const retried = outcome === "passed" && test.currentRetry() > 0;
    journal.add(test.file, test.titlePath(), outcome, message, retried, stack);
  };
  this.on("pass", (test) => isDry || add(test, "passed"));
  this.on("pending", (test) => add(test, "skipped"));
  this.on("fail", (test, error) => add(test, "failed", journals.describe(error), error && error.stack));
  this.on("end", () => (ended = true));
  process.on("exit", (code) =>
    journal.end({
      exit: code,
      unfinished: ended ? "" : "stopped before its last case",
      doubt: dropped ? `.only left out ${dropped} of its tests; remove it` : "",
      nothing: isDry ? "was asked not to run its tests" : "",
    }),
  );
};
