"""The system's Chromium, headless, on a page that a test serves."""

import contextlib
import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on PATH (apt install chromium)")

_PATIENCE = 90_000  # [ms], since the scene is drawn in software
QUIET = ("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync")


@contextlib.contextmanager
def opened(url):
    """The page, once the viewer is on it. It must ask no other server for anything, and raise no error."""
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, "--enable-unsafe-swiftshader"])
        page, faults = browser.new_page(viewport={"width": 1000, "height": 620}), []
        page.set_default_timeout(_PATIENCE)
        page.route(re.compile(f"^(?!{re.escape(url)})http"), lambda route: (faults.append(route), route.abort()))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{url}/?fixedDpr=0.5")
        expect(page.locator("#tip")).to_be_visible()
        yield page
        browser.close()
    assert not faults


def fill(box, text):
    """Of several inputs in quick succession, viser sends only the last. So each gets the time to be sent."""
    box.fill(text)
    box.page.evaluate("new Promise(done => setTimeout(done, 60))")


def press(page, button):
    page.get_by_role("button", name=button, exact=True).dispatch_event("click")


def tip_position(page):
    return [float(cell) for cell in page.locator("#tip tr").first.locator("td").all_inner_texts()[1:]]


def scene(page):
    """The picture between the panels, below any notice."""
    shot = page.screenshot(clip={"x": 330, "y": 200, "width": 320, "height": 420})
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), dtype=int)


def changes_from(page, before):
    return any((np.abs(scene(page) - before).max(axis=2) > 40).mean() > 0.003 for _ in range(20))
