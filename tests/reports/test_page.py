"""The page in a real browser. Every test also shows that it made no request and logged no error."""

import pytest

from reverdict.api import reading
from tests.reports.browser import CHROMIUM, chromium
from tests.support import samples

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

_DANGLING = """() => {
  const ids = [...document.querySelectorAll('[id]')].map((each) => each.id);
  const links = [...document.links].map((each) => each.getAttribute('href'));
  return [
    ...links.filter((href) => href[0] !== '#' || !document.getElementById(href.slice(1))),
    ...(new Set(ids).size < ids.length ? ['an id is repeated'] : []),
  ];
}"""
_UNFOLD = "document.querySelectorAll('details').forEach((fold) => fold.open = true)"
_IN_VIEW = """(element) => {
  const box = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(box.left + 20, box.top + 8));
}"""
_WHOLLY_IN_VIEW = """(element) => {
  const { left, top, bottom } = element.getClientRects()[0];
  const seen = (y) => element.contains(document.elementFromPoint(left + 4, y));
  return bottom <= innerHeight && seen(top + 3) && seen(bottom - 3);
}"""
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, tmp_path):
    faults, contexts = [], []

    def open_page(sample, **options):
        file = tmp_path / "report.html"
        sample.report("html", file=file)
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url == file.as_uri() or faults.append(sent.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.mark.parametrize("name", samples.EVERY)
@pytest.mark.slow
def test_every_kind_of_run_fits_a_phone_and_every_link_lands(made, visit, name):
    page = visit(made(name), viewport={"width": 360, "height": 740})
    assert page.evaluate(_DANGLING) == []
    assert page.locator("h1").evaluate("(h) => h.getBoundingClientRect().bottom") < 200
    assert page.locator(".machine:visible").count() == 1
    page.evaluate(_UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert made(name).outcome.head in page.inner_text("#record")
    assert page.evaluate("[window.pwned, document.images.length, document.scripts.length]") == [
        None,
        0,
        1,
    ]
    if name.startswith("hostile"):
        shown = page.inner_text("main")
        assert "<script>window.pwned=1</script>" in shown
        assert r"\x1b[31mred" in shown


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("example_review", ("assertEqual(total([6000], coupon=8", "assertIsNotNone", "--dismiss")),
        ("red_review", ("test_add", "AssertionError: -1 != 3", "reverdict recheck")),
        ("wide_review", ("zones.py", "if km > 100:", "reverdict recheck")),
        ("revised_review", ("ignores earlier refunds", "ValueError not raised", "reverdict apply")),
        ("unapproved_council", ("reverdict approve",)),
    ],
)
def test_the_first_screen_has_the_verdict_the_evidence_and_the_command(
    made, visit, name, needed, size
):
    page = visit(made(name), viewport=SIZES[size])
    for element in ("h1", ".lead"):
        assert page.locator(element).evaluate(_WHOLLY_IN_VIEW)
    for text in needed:
        assert page.get_by_text(text).first.evaluate(_WHOLLY_IN_VIEW), text


def test_a_council_s_advice_is_never_cut(made, visit):
    page = visit(made("wordy_council"), viewport=SIZES["phone"])
    cut = "all => all.filter((each) => each.scrollHeight > each.clientHeight + 1).length"
    assert page.inner_text("#verdict").count("Do NOT start the rewrite.") == 2
    assert page.locator("#verdict, #verdict :is(p, dd)").evaluate_all(cut) == 0


def test_of_60_files_those_that_matter_come_first_and_reasons_lead_to_their_lines(made, visit):
    page = visit(made("wide_review"), viewport=SIZES["desktop"])
    rows = [" ".join(row.split()) for row in page.locator(".files p").all_text_contents()]
    assert len(rows) == 60
    assert rows[0].startswith("zones.pynot testedsource, added +4")
    assert rows[1].startswith("calc.pytestedsource +1")
    assert [row for row in rows if "+0 " in row] == []
    labels = page.locator("#file-1 .label, #file-2 .label").all_inner_texts()
    assert labels[:3] == ["not run"] * 3 and labels[3].endswith("caught")
    page.click(".reason .exhibit a")
    assert page.wait_for_selector("tr:target").evaluate(_WHOLLY_IN_VIEW)
    assert "def zone(km):" in page.inner_text("tr:target")


@pytest.mark.parametrize("size", SIZES)
def test_each_reason_leads_to_its_events(made, visit, size):
    sample = made("revised_review")
    page = visit(sample, viewport=SIZES[size])
    assert page.inner_text("h1") == "REVISE"
    assert sample.outcome.scope in page.inner_text("#record")
    for number, reason in enumerate(sample.outcome.global_verdict.reasons):
        for seq in reason.events:
            page.locator(".reason").nth(number).locator(f"a[href='#event-{seq}']").click()
            row = page.wait_for_selector(f"#event-{seq}[aria-current] details[open]")
            assert page.input_value("#slider") == str(seq)
            assert page.locator(f"#event-{seq}").evaluate(_IN_VIEW)
            assert "hash" in row.inner_text()
            assert page.locator(".machine:visible").evaluate(_WHOLLY_IN_VIEW)
    page.keyboard.press("ArrowLeft")
    assert page.input_value("#slider") == str(seq - 1)


def test_the_slider_steps_through_the_replay_by_keyboard(made, visit):
    sample = made("revised_review")
    page = visit(sample)
    page.focus("#slider")
    page.keyboard.press("Home")
    seen = []
    for row, _, run in reading.events(repo=sample.root):
        seen += [] if run.phase in seen else [run.phase]
        current, taken, state = page.evaluate("""[
          document.querySelector('.wide .now').dataset.phase,
          [...document.querySelectorAll('.wide .node.taken')].map((each) => each.dataset.phase),
          document.getElementById('state').textContent]""")
        assert (current, taken) == (run.phase, seen)
        assert state.startswith(f"Event {row.seq} of")
        assert f"· {run.calls.charged} call" in state
        page.keyboard.press("ArrowRight")
    assert page.locator(".wide .edge.taken").count() == len(seen) - 1
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert page.input_value("#slider") == str(row.seq - 1)


def test_the_diff_is_marked_line_by_line(made, visit):
    def marks(page):
        return page.locator(".file > summary").evaluate_all(
            "all => all.map(s => [...s.querySelectorAll('code, .chip')].map(e => e.textContent))"
        )

    page = visit(made("unwitnessed_review"))
    assert marks(page) == [["new one.py", "never loaded"], ["refunds.py", "not tested"]]
    added = page.locator(".diff .add td:last-child").all_text_contents()
    assert added[2:5] == ["not run++ b/x", "'''", 'edit not tested    if amount > order["total"]:']
    assert (added[1], added[5][:7]) == ("not run    return '''", "not run")
    page = visit(made("revised_review"))
    assert marks(page)[:2] == [["refunds.py", "tested"], ["receipts.py", "partly tested"]]
    assert 'if amount > order["total"]' in page.inner_text("tr:has(+ .note.bad)")
    objection = page.text_content("#objection-1")
    for needed in ("Accepted.", "Upheld by seal-1.", "def test_twice"):
        assert needed in objection


def test_light_dark_and_print(made, visit):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    page = visit(made("red_review"), color_scheme="dark")
    assert is_dark()
    for expected in (False, True):
        page.press("#theme", "Enter")
        assert is_dark() is expected
    assert not page.is_visible("#check-1 .output")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (is_dark(), page.is_visible("#slider")) == (False, False)
    assert page.is_visible("#check-1 .output")
    assert page.locator(".reason .exhibit:visible").count() == 61


def test_it_reads_without_its_script(made, visit):
    page = visit(made("held_council"), java_script_enabled=False)
    assert page.inner_text("h1") == "NO QUORUM"
    assert not page.is_visible("#slider")
    assert page.locator(".wide .edge.taken title").all_text_contents() == [
        "PLANNED → OPENING (open)",
        "OPENING → FINISHED (hold)",
    ]


def test_a_thousand_calls_stay_readable(made, visit):
    sample = made("large_debate")
    page = visit(sample)
    assert sample.outcome.budget.executed > 1000
    assert page.locator(".track .bar").count() == sample.outcome.budget.executed + 1
    assert page.evaluate("document.documentElement.scrollHeight") < 7000
    assert page.evaluate(_DANGLING) == []
    assert page.locator("#arguments .card").first.get_attribute("id") == "thesis-20"
    page.evaluate("location.hash = 'thesis-333'")
    page.wait_for_selector("#thesis-333")
    assert page.locator("#thesis-333").evaluate(_IN_VIEW)
