"""Makes report pages, and reads them: their data directly, or as a user sees them in Chromium."""

import base64
import json
import re
import shutil
import subprocess
import zlib
from pathlib import Path

from support import PROJECT, weft


def data_of(page):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)<', Path(page).read_text())[1]
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def report(*arguments, page="r.html", **options):
    weft("report", *arguments, "-o", page, **options)
    return data_of(page)


class Browser:
    """Calls go to Playwright's page. Any console message, error or request fails the test."""

    def __init__(self):
        command = ["node", PROJECT / "web/tests/driver.mjs", shutil.which("chromium")]
        self.driver = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def close(self):
        self.driver.communicate(timeout=60)

    def call(self, *words):
        print(json.dumps(words), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert answer["faults"] == []
        return answer.get("result")

    def open(self, page="r.html", route=""):
        self.call("goto", "about:blank")
        self.call("goto", f"{Path(page).resolve().as_uri()}#{route}")
        self.call("waitForSelector", "main .card")

    def settle(self):
        self.call("evaluate", "new Promise(r => requestAnimationFrame(() => setTimeout(r)))")

    def click(self, selector):
        self.call("click", selector)
        self.settle()

    def press(self, key):
        self.call("keyboard.press", key)
        self.settle()

    def each(self, selector, expression):
        """The value of a JavaScript expression for each element, `e`, that matches."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.call("evaluate", f"{elements}.map(e => {expression})")

    def text(self, selector="main"):
        return self.call("innerText", selector)

    def views(self):
        return self.each("nav a", "e.textContent")

    def show(self, view):
        self.click(f'nav a:text-is("{view}")')

    def figures(self, title):
        pairs = "[e.firstChild.textContent, Number(e.children[1].dataset.value)]"
        return dict(self.each(f"{card(title)} .figures > div", pairs))

    def rows(self, title):
        """The exact values in a card's table, by their headings."""
        labels = self.each(f"{card(title)} thead th", "e.textContent")
        rows = self.each(f"{card(title)} tbody tr", "[...e.cells].map(c => c.dataset.value)")
        typed = [[int(v) if v.isdigit() else v for v in row] for row in rows]
        return [dict(zip(labels, row, strict=False)) for row in typed]


def card(title):
    return f'section[aria-label="{title}"]'
