"""The sockets, the protocol, and how the server starts and ends. Its back end is the mock."""

import json
import os
import signal
import socket
import stat
import threading
from pathlib import Path
from unittest import mock

from serving import ServingTest

from wavekiln import KeyboardClient, MouseClient


class Server(ServingTest):
    def setUp(self):
        super().setUp()
        self.mock()

    def raw(self, device):
        """A socket, its replies, and its greeting."""
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        client.settimeout(30)
        client.connect(str(self.folder / f"{device}.sock"))
        replies = self.enterContext(client.makefile("rb"))
        return client, replies, json.loads(replies.readline())

    def test_only_the_owner_may_open_the_sockets_whatever_the_umask(self):
        self.addCleanup(os.umask, os.umask(0))
        self.serve()
        modes = {one.name: stat.S_IMODE(one.stat().st_mode) for one in self.folder.iterdir()}
        self.assertEqual(modes, {"mouse.sock": 0o600, "keyboard.sock": 0o600})
        self.assertEqual(stat.S_IMODE(self.folder.stat().st_mode), 0o700)

    def test_a_folder_that_others_could_change_is_refused(self):
        self.folder.mkdir()
        self.folder.chmod(0o777)
        self.ends(self.start(), 1, "nobody else can write")
        (self.scratch / "link").symlink_to(self.scratch)
        self.ends(self.start("--dir", self.scratch / "link"), 1, "no link")

    def test_a_file_in_a_sockets_place_is_kept(self):
        self.folder.mkdir(0o700)
        (self.folder / "keyboard.sock").write_text("mine")
        self.ends(self.start(), 1, "keyboard.sock exists and is no socket")
        self.assertEqual([one.read_text() for one in self.folder.iterdir()], ["mine"])

    def test_wrong_options_are_named(self):
        self.ends(self.start("--screen", "1920"), 2, "1920x1080")
        self.ends(self.start("--screen", "0x10"), 2, "0x10")
        self.ends(self.start("--backend", "wayland"), 2, "wayland")
        self.ends(self.start("--layout", "klingon"), 1, 'no layout "klingon"')
        self.ends(self.start("--dir", self.scratch / ("long" * 30)), 1, "107 bytes")

    def test_with_no_back_end_each_says_why(self):
        self.uinput.unlink()
        self.ends(self.start(), 1, "uinput: cannot open", "No such file", "DISPLAY is not set")

    def test_a_second_server_is_refused_and_a_dead_ones_sockets_are_replaced(self):
        first = self.serve()
        self.ends(self.start(), 1, "another `wavekiln input` is serving")
        with MouseClient(self.folder) as mouse:
            first.kill()
            first.wait()
            with self.refused("unavailable", "lost"):
                mouse.click()
        with self.refused("unavailable", "start `wavekiln input`"):
            MouseClient(self.folder)
        self.start()
        with MouseClient(self.folder, wait=30) as mouse:
            self.assertEqual(mouse.backend, "uinput")

    def test_a_signal_releases_keys_and_removes_the_sockets(self):
        for number in [signal.SIGTERM, signal.SIGINT, signal.SIGHUP]:
            self.addCleanup(signal.signal, number, signal.signal(number, signal.SIG_DFL))
            self.uinput.write_text("")
            server = self.serve()
            with KeyboardClient(self.folder) as keyboard:
                keyboard.key_down("escape")
                server.send_signal(number)
                self.ends(server, 0)
            self.assertEqual(self.reported(), [("keyboard", 1, 1, 1), ("keyboard", 1, 1, 0)])
            self.assertEqual(list(self.folder.iterdir()), [])

    def test_client_and_server_agree_on_the_usual_folder(self):
        self.env = {"LD_PRELOAD": self.env["LD_PRELOAD"], "XDG_RUNTIME_DIR": str(self.scratch)}
        self.folder = self.scratch / "wavekiln-input"
        self.serve()
        for variables in [self.env, {"WAVEKILN_INPUT_DIR": str(self.folder)}]:
            with mock.patch.dict(os.environ, variables, clear=True), MouseClient() as mouse:
                self.assertEqual(mouse.backend, "uinput")

    def test_a_wrong_request_is_named_and_changes_nothing(self):
        self.serve()
        for device, cases in {
            "mouse": {
                b"": "JSON object",
                b"[1]": "JSON object",
                b'{"op": "\xff"}': "Unicode",
                b"[" * 5000: "deeper",
                b"{}": 'lacks "op"',
                b'{"op": "type"}': 'no op "type"',
                b'{"op": "move_by", "dx": 1}': 'lacks "dy"',
                b'{"op": "move_by", "dx": 1.5, "dy": 0}': "not 1.5",
                b'{"op": "move_by", "dx": 18446744073709551615, "dy": 0}': "to 32767",
                b'{"op": "scroll", "dx": 0, "dy": 1001}': "to 1000",
                b'{"op": "down", "button": "left", "force": 2}': 'takes no "force"',
                b'{"op": "down", "button": 1}': "must be a string",
                b'{"op": "down", "button": "top"}': "left, middle, right",
                b'{"op": "up", "button": "left"}': "not held",
            },
            "keyboard": {
                b'{"op": "tap", "keys": "a"}': "a list",
                b'{"op": "tap", "keys": []}': "a list",
                b'{"op": "tap", "keys": ["ctrl+c"]}': "each key apart",
                b'{"op": "tap", "keys": ["ctrl", ""]}': 'no key ""',
                b'{"op": "down", "keys": ["a", "a"]}': "twice",
                b'{"op": "up", "keys": ["a"]}': "not held",
                b'{"op": "type", "text": "a\\u0000"}': "U+0000",
                b'{"op": "type", "text": "\\ud800"}': "Unicode",
                b'{"op": "type", "text": "%s"}' % (b"a" * 257): "at most 256",
            },
        }.items():
            client, replies, greeting = self.raw(device)
            self.assertEqual(greeting, {"protocol": 1, "device": device, "backend": "uinput"})
            client.sendall(b"\n".join([*cases, b""]))
            for request, words in cases.items():
                reply = json.loads(replies.readline())
                self.assertEqual(reply["error"], "invalid_argument", request)
                self.assertIn(words, reply["message"])
        self.assertEqual(self.reported(), [])

    def test_a_conversation_of_the_first_release_goes_the_same_way(self):
        self.serve("--screen", "640x480")
        sockets = {device: self.raw(device) for device in ["mouse", "keyboard"]}
        sample = Path(__file__).parents[1] / "surface/samples/input-1.0.jsonl"
        for turn in map(json.loads, sample.read_text().splitlines()):
            client, replies, greeting = sockets[turn["socket"]]
            self.assertEqual(greeting["protocol"], 1)
            client.sendall(json.dumps(turn["request"]).encode() + b"\n")
            reply = json.loads(replies.readline())
            self.assertEqual(
                {key: reply.get(key) for key in ["error", *turn["reply"]]},
                {"error": None, **turn["reply"]},
            )

    def test_clients_that_misbehave_do_not_hold_up_the_others(self):
        self.serve()
        endless, replies, _ = self.raw("mouse")
        endless.sendall(b" " * 16385)
        self.assertIn(b"at most 16384 bytes", replies.readline())
        self.raw("mouse")[0].sendall(b'{"op": "mo')
        self.raw("mouse")[0].sendall(b"\n" * 20000)  # It reads none of the replies.
        with MouseClient(self.folder) as mouse:
            mouse.move_by(1, 0)
            for _ in range(61):
                self.raw("keyboard")
            with self.refused("unavailable", "64 clients"):
                MouseClient(self.folder)
        self.assertEqual(self.reported(), [("mouse", 2, 0, 1)])

    def test_the_client_refuses_another_protocol_and_gives_up_on_silence(self):
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(str(self.scratch / "mouse.sock"))
        listener.listen()

        def greet():
            with listener.accept()[0] as client:
                client.sendall(b'{"protocol": 2}\n')

        threading.Thread(target=greet).start()
        with self.refused("unsupported", "protocol 2"):
            MouseClient(self.scratch)
        with self.refused("unavailable", "timed out"):
            MouseClient(self.scratch, timeout=0.05)
