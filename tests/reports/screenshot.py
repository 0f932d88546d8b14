"""Draws docs/images/report.png: python -m tests.reports.screenshot"""

import tempfile
from pathlib import Path

from tests.reports.browser import chromium
from tests.support import samples

IMAGE = Path(__file__).parents[2] / "docs" / "images" / "report.png"

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "report.html")
    samples.example_review(Path(folder, "shop")).report("html", file=file)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1080, "height": 800}, device_scale_factor=1.5)
        page.goto(file.as_uri())
        page.screenshot(path=IMAGE)
