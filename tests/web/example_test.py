"""The example page, used as a visitor would. Screenshots stay beside the browser's log."""

import base64

import numpy as np
from chromium import serve, wait_for
from headless import BUILD, InBrowser, main

WIDTH, HEIGHT = 360, 640
# The middle of the first view, and the length of its shorter side.
CENTRE, SPAN = -0.7468 + 0.1127j, 0.0105
PICTURE = """(() => {
  const canvas = document.querySelector('canvas');
  const {data, width} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  const colours = new Uint32Array(data.buffer);
  return {width, black: Array.from(colours, (colour) => +(colour == 0xFF000000)).join('')};
})()"""


def escape_times(centre, span, shape):
    height, width = shape
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, np.arange(height) + 0.5 - height / 2)
    c = centre + (x + 1j * y) * span / width
    z, steps = c, np.zeros(shape)
    for _ in range(1000):
        steps += (inside := abs(z) < 100)
        z = np.where(inside, z * z + c, 100)
    return steps


class Example(InBrowser):
    def setUp(self):
        phone = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": True}
        self.browser.ask_page("Emulation.setDeviceMetricsOverride", **phone)
        self.visit(self.enterContext(serve(BUILD / "examples/web/site")) + "/")
        self.settle()

    def text(self, name):
        return self.browser.evaluate(f"document.getElementById('{name}').textContent")

    def settle(self):
        self.browser.evaluate("new Promise(requestAnimationFrame)")
        idle = "document.querySelector('canvas').ariaBusy == 'false'"
        wait_for(lambda: self.browser.evaluate(idle), "the last picture")
        self.assertEqual(self.text("error"), "")

    def assert_shows(self, centre, span):
        """The set is black, and what soon escapes is not. Rounding decides at the boundary."""
        picture = self.browser.evaluate(PICTURE)
        black = (np.array(list(picture["black"])) == "1").reshape(-1, picture["width"])
        steps = escape_times(centre, span, black.shape)
        self.assertGreater(black[steps == 1000].mean(), 0.6)
        self.assertLess(black[steps < 150].mean(), 0.01)

    def test_it_draws_on_each_back_end(self):
        self.assertEqual(self.text("backend"), "webgpu")
        for backend in ["webgl2", "simulated", "webgpu"]:
            with self.subTest(backend):
                self.browser.evaluate(f"document.querySelector('[value={backend}]').click()")
                self.settle()
                self.assertEqual(self.text("backend"), backend)
                self.assertRegex(self.text("kernel"), r"^\d+\.\d ms$")
                self.assert_shows(CENTRE, SPAN)
                screenshot = self.browser.ask_page("Page.captureScreenshot")["data"]
                (self.folder / f"{backend}.png").write_bytes(base64.b64decode(screenshot))

    def test_two_fingers_move_and_zoom(self):
        def touch(kind, *points):
            fingers = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(points)]
            self.browser.ask_page("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)

        touch("touchStart", (80, 120), (280, 120))
        touch("touchMove", (130, 220), (230, 220))
        touch("touchEnd")
        self.settle()
        held = CENTRE + (120 - HEIGHT / 2) * 1j * SPAN / WIDTH
        self.assert_shows(held - (220 - HEIGHT / 2) * 1j * 2 * SPAN / WIDTH, 2 * SPAN)


if __name__ == "__main__":
    main()
