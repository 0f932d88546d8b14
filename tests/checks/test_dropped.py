import pytest

from tests.checks.running import run

MOCHA = r"printf '\n  ✔ a\n\n  1 passing (2ms)\n'"
RSPEC = (
    r"printf '.\n\nFinished in 1 seconds (files took 1 seconds to load)\n1 example, 0 failures\n'"
)


@pytest.mark.parametrize(
    ("command", "path", "text", "status"),
    [
        (MOCHA, "test/a.js", "it.only('a', () => {});", "uncounted"),
        (MOCHA, "test/a.js", "it('it.only', () => {}); // it.only", "passed"),
        (RSPEC, "spec/a_spec.rb", "before(:context) { exit 0 }", "uncounted"),
        (RSPEC, "spec/a_spec.rb", "it('does not exit') { expect(a.exit).to be 0 }", "passed"),
    ],
)
def test_with_no_journal_the_test_files_tell_of_dropped_cases(
    tmp_path, command, path, text, status
):
    assert run(tmp_path, "sh boxed", {path: text, "boxed": command}).result.status == status
