import json
import tempfile
import unittest
from pathlib import Path

import yaml
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from fleet.made_up import day_recording, recording, replica, with_past
from page.browser import show, start_browser
from page.shop import shop
from support.agent import call

TESTS = Path(__file__).resolve().parents[1]
SCREENSHOTS = TESTS.parent / "build/screenshots"
NODE = TESTS / "data/recordings/format-1/node-a.json"
DAY = ["--audit", "-", "--since=24h"]
MANIFEST = """{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"template": {"spec":
  {"containers": [{"name": "app", "image": "golang:1.24", "resources": {"limits": {"cpu": "1"}}}]}}}}"""
# The contrast of each kind of text against the page, by the formula of WCAG 2.
LEAST_CONTRAST = """
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0.05);
  const back = luminance(getComputedStyle(document.body).backgroundColor);
  return [back, Math.min(...[...document.querySelectorAll("h3, td, th, summary, p, pre, tspan")]
    .map((element) => luminance(getComputedStyle(element).color))
    .map((text) => Math.max(text, back) / Math.min(text, back)))];"""


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        SCREENSHOTS.mkdir(parents=True, exist_ok=True)

    def tearDown(self):
        # That has a script's errors, and each request that the page's policy refused.
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, *arguments, stdin="", **how):
        done = call(*arguments, "-o", "html", stdin=stdin)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        (self.folder / "page.html").write_text(done.stdout)
        show(self.browser, self.folder / "page.html", **how)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def ranking(self):
        cells = self.all("#ranking tbody tr:first-child td:nth-child(2)")
        return [cell.text.split("/")[-1] for cell in cells if cell.is_displayed()]

    def sort_by(self, title):
        next(cell for cell in self.all("#ranking th") if cell.text == title).click()

    def test_the_ranking_is_sorted_and_filtered(self):
        self.open(*DAY, stdin=shop())
        ranked = ["checkout", "orders", "report", "search"]
        for title, order in [("STALL", ["report", "checkout", "orders", "search"]),
                             ("STALL", ["search", "orders", "checkout", "report"]),
                             ("USED", ["checkout", "orders", "search", "report"]),
                             ("WORKLOAD", ["report", "checkout", "orders", "search"]), ("#", ranked)]:
            self.sort_by(title)
            self.assertEqual(self.ranking(), order, title)
        search, only_warnings = self.all("input")
        search.send_keys("JVM shop")
        self.assertEqual((self.ranking(), self.all("output")[0].text), (["search"], "1 of 4"))
        search.send_keys(Keys.BACKSPACE * 8)
        only_warnings.click()
        self.assertEqual(self.ranking(), ranked[:3])

    def test_without_a_script_a_workload_opens_to_its_reason_its_patch_and_its_chart(self):
        self.open(*DAY, stdin=shop(), script=False)
        self.assertEqual((len(self.ranking()), self.all("button")), (4, []))
        visible = "return [...document.querySelectorAll('input, h3')].filter((one) => one.checkVisibility()).length"
        self.assertEqual(self.browser.execute_script(visible), 0)
        self.all("summary")[0].click()
        self.assertEqual(self.browser.execute_script(visible), 1)
        self.assertIn("counts 16 CPUs but may use 2", self.all("details")[0].text)
        printed = next(yaml.safe_load_all(call(*DAY, "-o", "patch", stdin=shop()).stdout))
        self.assertEqual(yaml.safe_load(self.all(".patch")[0].text), printed)
        for figure in "count", "limit", "usage", "stalls":
            self.assertGreater(self.all(f"path.{figure}")[0].size["width"], 300, figure)

    def test_a_patch_is_copied(self):
        self.open(*DAY, stdin=shop())
        self.all("#ranking tbody td")[1].click()
        self.all(".patch + button")[0].click()
        self.browser.execute_script("document.body.append(document.createElement('textarea'))")
        self.all("textarea")[0].send_keys(Keys.CONTROL, "v")
        self.assertEqual(yaml.safe_load(self.all("textarea")[0].get_attribute("value"))["metadata"]["name"], "checkout")

    def test_a_chart_shows_the_rollout_where_it_was_and_each_run_of_a_job(self):
        self.open(*DAY, stdin=shop())
        orders, report = self.all("details")[1:3]
        orders.click()
        report.click()
        usage, marker = (orders.find_element(By.CSS_SELECTOR, name).rect for name in ("path.usage", "path.rollout"))
        self.assertAlmostEqual((marker["x"] - usage["x"]) / usage["width"], 16 / 24, delta=0.01)
        self.assertEqual(report.find_element(By.CSS_SELECTOR, "path.usage").get_attribute("d").count("M"), 4)

    def test_every_report_fits_a_laptop_in_light_and_in_dark(self):
        before = self.folder / "before.json"
        before.write_text(recording("n1", replica("orders", throttled=3), replica("gone")))
        after = recording("n1", replica("orders", runtime="go@1.25.1"), replica("x" * 200), time="2026-01-05T11:00:00Z")
        for name, arguments, stdin, words in [
                ("fleet", DAY, shop(), "The history goes back 24h"),
                ("pod", ["--replay", "-", "--inspect=checkout-6c8f1"], shop(), "Times are in UTC"),
                ("node", ["--replay", NODE, "--list"], "", "In CPUs for each pod"),
                ("what-if", ["--replay", NODE, "--list", "--what-if=limit=1"], "", "count after"),
                ("comparison", ["--audit", "-", "--baseline", before], after, "count before"),
                ("check", ["--check", "-"], MANIFEST, "1 container"),
                ("predict", ["--predict=go@1.24", "--limit=1", "--node-cpus=8"], "", "exceeds_limit")]:
            for scheme in "light", "dark":
                with self.subTest(name=name, scheme=scheme):
                    self.open(*arguments, stdin=stdin, scheme=scheme)
                    self.browser.execute_script("document.querySelectorAll('details')[arguments[0]].open = true",
                                                int(name == "fleet"))
                    self.browser.save_screenshot(str(SCREENSHOTS / f"{name}-{scheme}.png"))
                    self.assertIn(words, self.all("body")[0].text)
                    back, contrast = self.browser.execute_script(LEAST_CONTRAST)
                    self.assertEqual((back > 0.5, contrast >= 4.5), (scheme == "light", True))
                    for box in self.all("html, .scrolls"):
                        self.assertLessEqual(box.get_property("scrollWidth"), box.get_property("clientWidth"))
                    self.assertEqual(self.all("[src], [href], [action]"), [])

    def test_every_name_stays_text(self):
        evil = "\"'></title></pre></td></script><img src=x onerror=alert(1)><b>&amp;"
        one = with_past(replica(evil, evil, namespace=evil, container=evil, image=evil), [2], [0.5], 1)
        one["facts"]["pools"] = [{"name": evil, "size": 16}]
        index = json.dumps({"cpulens_document": "index", "format": 1, "missing": [{"node": "n9", "reason": evil}]})
        stream = index + "\n" + day_recording(evil, one)
        replay = ["--replay", "-", "--since=24h"]
        for arguments in DAY, [*replay, "--list"], [*replay, "--inspect", evil]:
            self.open(*arguments, stdin=stream)
            self.assertEqual((self.all("img, b"), len(self.all("script"))), ([], 1))
            self.assertIn(evil, self.browser.title)
            self.assertIn(evil, self.all("#ranking td")[1].text)
