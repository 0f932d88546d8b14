"""A probe, as `probes` lists it."""

from reverdict.reports.debate.outcome import ObjectionEntry
from reverdict.reports.messages.verdicts import tone_of
from reverdict.reports.page import Page
from reverdict.reports.plain import listed


def probe_page(objection: ObjectionEntry) -> Page:
    page = Page()
    if probe := objection.probe:
        result = "fixed" if probe.fixed else probe.result or "not yet run"
        tone = tone_of(result)
        page.add(f"{objection.id}: {objection.summary}", tag=result, tone=tone, indent=0)
        page.fact("shows", probe.recheck or probe.detail)
        page.facts({"worker": probe.worker})
        page.fact("files", listed([file.path for file in probe.files]))
        page.fact("command", probe.command, most=2000)
    return page
