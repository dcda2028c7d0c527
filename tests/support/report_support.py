"""Makes report pages, and reads them: their data directly, or as a user sees them in a browser."""

import base64
import json
import re
import shutil
import subprocess
import zlib
from pathlib import Path

from support import PROJECT, skip_if_out_of_reach, weft


def data_of(page):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)<', Path(page).read_text())[1]
    parts = [json.loads(zlib.decompress(base64.b64decode(part))) for part in packed.split(".")]
    return {key: value for part in parts for key, value in part.items()}


def report(*arguments, page="r.html", **options):
    weft("report", *arguments, "-o", page, **options)
    return data_of(page)


class Browser:
    """Calls go to Playwright's page. Any console message, error or request fails the test."""

    def __init__(self, program="chromium"):
        skip_if_out_of_reach([program])
        command = ["node", PROJECT / "web/tests/driver.mjs", shutil.which(program)]
        self.driver = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def close(self):
        self.driver.communicate(timeout=60)

    def call(self, *words):
        print(json.dumps(words), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert answer["faults"] == [], answer["faults"]
        return answer.get("result")

    def open(self, page="r.html", route=""):
        self.call("goto", "about:blank")
        self.call("goto", f"{Path(page).resolve().as_uri()}#{route}")
        self.call("waitForSelector", "main .card")

    def open_report(self, *arguments, route="", **options):
        report(*arguments, **options)
        self.open(route=route)

    def settle(self):
        drawn = "const ask = () => requestAnimationFrame(() => setTimeout(check)), check = () => "
        drawn += "document.querySelector('[aria-busy=true]') ? ask() : r(); ask()"
        self.call("evaluate", f"new Promise(r => {{ {drawn} }})")

    def click(self, selector):
        self.call("click", selector)
        self.settle()

    def press(self, key):
        self.call("keyboard.press", key)
        self.settle()

    def fill(self, selector, text):
        self.call("fill", selector, str(text))
        self.settle()

    def follow(self, title, label):
        self.click(f'{card(title)} a:has-text("{label}")')

    def route(self):
        """The address lags by a tenth of a second at most."""
        return self.call("evaluate", "new Promise(r => setTimeout(() => r(location.hash), 150))")[
            1:
        ]

    def back(self):
        self.call("evaluate", "new Promise(r => { onhashchange = () => r(); history.back() })")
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
        cells = "[...e.cells].map(c => [c.dataset.label, c.dataset.value])"
        rows = self.each(f"{card(title)} tbody tr", cells)
        return [{key: int(v) if v.isdigit() else v for key, v in row} for row in rows]

    def all_rows(self, title):
        rows, following = self.rows(title), f"{card(title)} .pager button:last-child"
        while self.each(following, "e.disabled") == [False]:
            self.click(following)
            rows += self.rows(title)
        return rows

    def tour(self):
        """Visits every view and module, and gives all the text."""
        text = ""
        for view in self.views():
            self.show(view)
            for module in self.each("[aria-label=Module] button", "e.textContent") or [None]:
                if module:
                    self.click(f'[aria-label=Module] button:text-is("{module}")')
                text += self.text()
            assert self.each("html", "e.scrollWidth <= innerWidth") == [True], view
            assert all(self.each("canvas, svg[role]", "e.ariaLabel")), view
        assert not any(word in text for word in ["NaN", "undefined", "Infinity", "[object"])
        return text


def card(title):
    return f'section[aria-label="{title}"]'
