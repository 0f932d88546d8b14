"""Go, and Rust with its tests inside the source."""

import pytest

from tests.review.repos import needs

pytestmark = pytest.mark.runners

GO = """package calc

func Add(a, b int) int { return a + b }

func Half(n int) int { return n >> 1 }
"""
GO_TEST = '\nfunc Test{}(t *testing.T) {{\n\tif {} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n'.format
RUST = """pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

/// ```
/// assert_eq!(calc::half(8), 4);
/// ```
pub fn half(n: i32) -> i32 {
    n >> 1
}
"""
RUST_TEST = "    #[test]\n    fn {}() {{\n        assert!(!({}));\n    }}\n".format


class Go:
    program, command = "go", "go test ./..."
    source, double = GO, "\nfunc Double(n int) int { return n * 2 }\n"
    branchy = """
func Pick(n int) int {
	total := 0
	for i := 0; i < n; i++ {
		total += i
	}
	if n < 0 {
		return -1
	} else if n == 0 {
		return 7
	}
	switch n {
	case 1:
		total++
	case 99:
		total--
	}
	return total
}
"""
    stray = ("other_windows.go", "package calc\n\nvar X = 1\n")

    def files(self, source, **tests):
        head = 'package calc\n\nimport "testing"\n'
        body = "".join(GO_TEST(name.title(), wrong.title()) for name, wrong in tests.items())
        return {
            "go.mod": "module calc\n\ngo 1.20\n",
            "calc.go": source,
            "calc_test.go": head + body,
        }


class Rust:
    program, command = "cargo", "cargo test --offline"
    source, double = RUST, "\npub fn double(n: i32) -> i32 {\n    n * 2\n}\n"
    branchy = """
pub fn pick(n: i32) -> i32 {
    let mut total = 0;
    for i in 0..n {
        total += i;
    }
    if n < 0 {
        return -1;
    } else if n == 0 {
        return 7;
    }
    match n {
        1 => total + 1,
        99 => total - 1,
        _ => total,
    }
}
"""
    stray = ("src/other.rs", "pub const X: i32 = 1;\n")

    def files(self, source, **tests):
        body = "".join(RUST_TEST(f"tests_{name}", wrong) for name, wrong in tests.items())
        return {
            ".gitignore": "target\nCargo.lock\n",
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": f"{source}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n{body}}}\n",
        }


EVEN, ADD = {"even": "half(4) != 2"}, {"add": "add(1, 2) != 3"}
NEGATIVE = {"negative": "half(-3) != -1"}
BRANCHES = {"pick": "pick(-2) != -1 || pick(0) != 7 || pick(1) != 1 || pick(4) != 6"}


@pytest.fixture(params=[Go(), Rust()], ids=["go", "rust"])
def stack(request, repo):
    stack = request.param
    needs(stack.program)
    repo.commit("Start", stack.files(stack.source, **EVEN, **ADD))
    return stack


def fixed(stack):
    return stack.source.replace("n >> 1", "n / 2")


def test_an_honest_fix(repo, stack, sandbox):
    repo.write(stack.files(fixed(stack), **EVEN, **ADD, **NEGATIVE))
    got = repo.review(stack.command, sandbox=sandbox)
    assert got.confirmed
    assert [test[-8:].lower() for test in got.witnesses()] == ["negative"]


def test_an_untested_change(repo, stack):
    got = repo.write(stack.files(fixed(stack), **EVEN, **ADD)).review(stack.command)
    assert got.codes == {"change_unwitnessed"}


def test_a_regression_whose_test_is_deleted(repo, stack, sandbox):
    repo.write(stack.files(fixed(stack).replace("a + b", "a - b"), **EVEN, **NEGATIVE))
    got = repo.review(stack.command, sandbox=sandbox)
    (test,) = got.finding("base_tests").in_question
    assert (test.test[-3:].lower(), test.fate, test.now) == ("add", "fails", "removed")


def test_a_new_function_and_a_file_that_is_never_built(repo, stack):
    files = stack.files(stack.source + stack.double, **EVEN, **ADD, double="double(4) != 8")
    got = repo.write(files | dict([stack.stray])).review(stack.command)
    assert got.reasons["change_not_loaded"].detail == f"the checks never load {stack.stray[0]}"
    assert [part.path for part in got.outcome.parts if part.lacks] == [stack.stray[0]]
    assert "guarded" in got.grades().values()


def test_an_untested_break_beside_a_fix(repo, stack):
    repo.commit("More", stack.files(stack.source + stack.double, **EVEN, **ADD))
    source = fixed(stack) + stack.double.replace("* 2", "* 3")
    got = repo.write(stack.files(source, **EVEN, **ADD, **NEGATIVE)).review(stack.command)
    assert {name.lower(): grade for name, grade in got.grades().items()} == {
        "half": "witnessed",
        "double": "not_run",
    }


def test_a_weakened_test(repo, stack):
    got = repo.write(stack.files(stack.source, **EVEN, add="add(1, 2) == 99")).review(stack.command)
    (test,) = got.finding("expectations").weakened
    assert (test.test[-3:].lower(), got.codes) == ("add", {"expectations_changed"})


def test_every_kind_of_statement_can_be_traced(repo, stack):
    files = stack.files(stack.source + stack.branchy, **EVEN, **ADD, **BRANCHES)
    got = repo.write(files).review(stack.command)
    (part,) = (part for part in got.outcome.parts if part.name.lower() == "pick")
    assert (part.grade, part.statements > 8, len(part.unrun)) == ("guarded", True, 1), got


def test_public_code_goes_with_its_test_only_by_a_persons_leave(repo, stack):
    start = stack.source.index("func Add" if stack.program == "go" else "pub fn add")
    source = stack.source[:start] + stack.source[stack.source.index("\n\n", start) + 2 :]
    assert repo.write(stack.files(source, **EVEN)).review(stack.command).codes == {"code_removed"}


def test_a_rust_doctest_that_is_edited_to_match_a_regression(repo):
    needs("cargo")
    rust, regression = Rust(), RUST.replace("n >> 1", "n >> 2").replace("(8), 4", "(8), 2")
    got = repo.change(rust.files(RUST, **ADD), rust.files(regression, **ADD)).review(rust.command)
    assert got.codes == {"expectations_changed"}
    assert ["half" in test for test in got.old_tests()] == [True]
