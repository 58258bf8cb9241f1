"""How long the page of -o html takes to open in Chromium."""
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from page.browser import show, start_browser
from page.shop import fleet
from support.agent import BINARY

from .report import Report, mib, ms

WORKLOADS = 1000
MOST_SECONDS = 2
AFTER_A_PAINT = "requestAnimationFrame(() => setTimeout(arguments[0]))"


def run(report: Report) -> None:
    print(f"page: {WORKLOADS:,} workloads, each with a day's chart, a warning and a patch")
    with tempfile.TemporaryDirectory() as folder, start_browser() as browser:
        recordings, file = Path(folder, "fleet.json"), Path(folder, "fleet.html")
        recordings.write_text(fleet(WORKLOADS))
        began = time.perf_counter()
        file.write_bytes(subprocess.run([BINARY, "--audit", recordings, "--since=24h", "-o", "html"],
                                        stdout=subprocess.PIPE, check=False).stdout)
        report.row("writing it", ms(time.perf_counter() - began), mib(file.stat().st_size))

        opening, sorting = [], []
        for _ in range(5):
            browser.get("about:blank")
            began = time.perf_counter()
            show(browser, file)
            browser.execute_async_script(AFTER_A_PAINT)
            opening.append(time.perf_counter() - began)
            began = time.perf_counter()
            browser.execute_async_script("document.querySelectorAll('th')[1].click();" + AFTER_A_PAINT)
            sorting.append(time.perf_counter() - began)
        rows = browser.execute_script("return document.querySelectorAll('svg').length")
    report.row("sorting it", ms(statistics.median(sorting)))
    report.target(rows == WORKLOADS and max(opening) < MOST_SECONDS,
                  f"opening it: {ms(statistics.median(opening))}, at most {ms(max(opening))} (under {MOST_SECONDS} s)")
