"""Debian's Chromium with this driver as its only one. scripts/clients runs it."""

import json
import os
import shutil
import subprocess
import time
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from chromium import Chromium, serve, wait_for

from wavekiln import KeyboardClient, MouseClient

BUILD = Path(os.environ["WAVEKILN_BUILD"])
OURS = str(BUILD / "share/vulkan/icd.d/wavekiln_icd.json")
LAVAPIPE = os.environ["LAVAPIPE"]
FOLDER = BUILD / "clients"
SITE = FOLDER / "site"
PAGES = ["text", "transforms", "canvas", "webgl", "video", "input", "blending"]


def mark_of(page):
    number = PAGES.index(page) + 1
    return [number, 200, 10 * number]


def ffmpeg(*arguments, given=None):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def save(pixels, name):
    height, width, _ = pixels.shape
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}"]
    ffmpeg(*raw, "-i", "-", FOLDER / f"{name}.png", given=pixels.tobytes())


def pixels_of(file, like):
    raw = ffmpeg("-i", file, "-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    return np.frombuffer(raw, np.uint8).reshape(like.shape)


def in_squares(pixels, side):
    height, width, _ = pixels.shape
    return pixels.reshape(height // side, side, width // side, side, 3).mean(axis=(1, 3))


def setUpModule():
    shutil.rmtree(FOLDER, ignore_errors=True)
    shutil.copytree(Path(__file__).parent / "pages", SITE)
    source = ["-f", "lavfi", "-i", "testsrc2=size=640x360:rate=60", "-t", 20]
    codec = ["-c:v", "libvpx-vp9", "-deadline", "realtime", "-cpu-used", 8, "-b:v", "1M"]
    colours = ["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1"]
    ffmpeg(*source, *codec, *colours, SITE / "clip.webm")


class Browsing(unittest.TestCase):
    def setUp(self):
        self.site = self.enterContext(serve(SITE))

    def browser(self, name, manifest=OURS, **environment):
        return Chromium(manifest, FOLDER / self._testMethodName / name, environment)

    def show(self, browser, page):
        """Gives the screen once the page is on it."""
        browser.open(f"{self.site}/{page}.html")
        wait_for(lambda: list(browser.screen()[3, 3]) == mark_of(page), page)
        if page == "video":
            return browser.screen()
        while True:
            before = browser.screen()
            time.sleep(1)
            if np.array_equal(before, browser.screen()):
                return before

    def test_it_draws_with_skia_on_this_driver(self):
        frames = FOLDER / "frames"
        with self.browser("ours", WAVEKILN_FRAMES=str(frames)) as browser:
            screen = self.show(browser, "webgl")
            renderer, error = browser.evaluate("[renderer, error]")
            gpu = browser.ask_browser("SystemInfo.getInfo")["gpu"]
        self.assertIn("Wavekiln", renderer)
        self.assertEqual(error, 0)
        self.assertEqual(gpu["auxAttributes"]["skiaBackendType"], "GaneshVulkan")
        self.assertEqual(gpu["auxAttributes"]["processCrashCount"], 0)
        for feature in ["vulkan", "gpu_compositing", "rasterization", "2d_canvas", "webgl"]:
            self.assertRegex(gpu["featureStatus"][feature], "^enabled", feature)
        # The driver's own last frame is what the X server shows, and its counters have the tori.
        [log] = frames.glob("*/frames.jsonl")
        records = [json.loads(line) for line in log.read_text().splitlines()]
        self.assertGreaterEqual(sum(record["triangles"] for record in records), 6 * 2 * 48 * 48)
        [*_, last] = (record for record in records if record["width"] >= screen.shape[1] - 1)
        shown = screen[: last["height"], : last["width"]]
        np.testing.assert_array_equal(pixels_of(log.parent / last["image"], shown), shown)

    def test_pages_look_as_they_do_on_lavapipe(self):
        pages = ["text", "transforms", "canvas", "webgl"]
        screens = {}
        for name, manifest in [("ours", OURS), ("lavapipe", LAVAPIPE)]:
            with self.browser(name, manifest) as browser:
                for page in pages:
                    screens[name, page] = self.show(browser, page)
                    save(screens[name, page], f"{page}-{name}")
        for page in pages:
            with self.subTest(page):
                ours, theirs = screens["ours", page], screens["lavapipe", page]
                self.assertGreater(ours.std(axis=(0, 1)).min(), 10, "the page is blank")
                # On lavapipe Skia takes 8 samples, not 4, so edges differ. Their means must not.
                apart = abs(ours.astype(int) - theirs).max(axis=2)
                self.assertLess((apart > 4).mean(), 0.02)
                self.assertLess(abs(in_squares(ours, 8) - in_squares(theirs, 8)).max(), 16)

    # lavapipe 26.2 gets these wrong, so the formulas of the CSS specification are the reference.
    def test_blend_modes_read_what_lies_beneath(self):
        with self.browser("ours") as browser:
            screen = self.show(browser, "blending")
        below, above = np.array([200, 100, 50]), np.array([51, 153, 255])
        expected = [below * above / 255, abs(below - above), np.minimum(below, above)]
        np.testing.assert_allclose(screen[150, [150, 350, 550]], expected, atol=1)

    def test_it_plays_video(self):
        with self.browser("ours") as browser:
            self.show(browser, "video")
            wait_for(
                lambda: browser.evaluate("document.querySelector('video').currentTime > 2"), "it"
            )
            print(f"\n{browser.evaluate('frame_rate(10)'):.1f} frames a second, of 60")
            browser.evaluate("with (document.querySelector('video')) { pause(); currentTime = 0 }")
            first = pixels_of(SITE / "clip.webm", browser.screen()[:360, :640])

            def shows_first_frame():
                apart = abs(in_squares(browser.screen()[:360, :640], 8) - in_squares(first, 8))
                return apart[1:].mean() < 2

            wait_for(shows_first_frame, "the clip's first frame", 20)

    def test_it_takes_a_click_and_typing(self):
        words = "Hello, Wavekiln (42)!"
        with self.browser("ours") as browser:
            self.assertEqual(list(self.show(browser, "input")[150, 300]), [200, 0, 0])
            sockets = browser.enter_context(TemporaryDirectory())
            browser.start(
                [BUILD / "bin/wavekiln", "input", "--backend", "xtest", "--dir", sockets],
                env=os.environ | {"DISPLAY": browser.display},
            )
            with MouseClient(sockets, wait=20) as mouse, KeyboardClient(sockets) as keyboard:
                mouse.click(at=(300, 150))
                wait_for(lambda: list(browser.screen()[150, 300]) == [0, 0, 200], "the click", 20)
                mouse.click(at=(300, 350))
                wait_for(
                    lambda: browser.evaluate("document.activeElement.tagName == 'INPUT'"), "focus"
                )
                keyboard.type(words)
                value = "document.querySelector('input').value"
                wait_for(lambda: browser.evaluate(value) == words, "the text", 20)
                wait_for(lambda: browser.screen()[320:380, 120:400].min() < 64, "its glyphs", 20)
