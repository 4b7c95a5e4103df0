"""The main path in the Firefox that is on PATH, by WebDriver BiDi: Playwright needs its own."""

import json
import re
import shutil
import subprocess
from itertools import count

import pytest

client = pytest.importorskip("websockets.sync.client")
WAIT = 120  # seconds; a first run compiles the search
OFFLINE = 'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'
WHEN_IDLE = """new Promise((resolve) => {
  (function look() {
    const found = document.body && !document.body.ariaBusy && (%s);
    found ? resolve(found) : setTimeout(look, 10);
  })();
})"""


class Tab:
    def __init__(self, socket):
        self.socket, self.numbers, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(WAIT))).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def wait_for(self, script):
        """Its value, once that is truthy and the page is idle."""
        asked = {"expression": WHEN_IDLE % script, "target": {"context": self.context}}
        return self.send("script.evaluate", awaitPromise=True, **asked)["result"]

    def text(self, selector):
        return self.wait_for(f"document.querySelector({selector!r})?.textContent")["value"]

    def click(self, selector):
        found = f"(node = document.querySelector({selector!r}))?.checkVisibility()"
        node = self.wait_for(f"{found} && (node.scrollIntoView({{block: 'center'}}), node)")
        steps = [
            {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": node}},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self.send("input.performActions", context=self.context, actions=[mouse])
        self.send("input.releaseActions", context=self.context)  # the next is no double click


@pytest.fixture
def tab(tmp_path):
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no firefox on PATH")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(OFFLINE)
    command = [firefox, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(m[0] for line in process.stderr if (m := re.search(r"ws://\S+", line)))
            with client.connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
            process.communicate()


def test_teach_steer_compare_and_export(songs, launch, studio, tab):
    _, address = launch(songs)
    tab.open(address)
    for rows in ((0, 1, 2), (3, 4, 5)):
        for row in rows:
            tab.click(f'.rows [data-row="{row}"] input')
        tab.click(".tray .primary")
    assert tab.text("#undo") == "Undo: save set 2"

    tab.click('nav [href="#steer"]')
    tab.click(".overall [type=range]")
    tab.click(".ruling form button")
    tab.click('.set [data-key^="Ban"]')
    tab.click('.set [data-key^="Swap"]')
    tab.click("dialog .actions button")
    assert tab.text('[data-key="marks"]') == "1 pin, 2 bans"
    tab.click("#undo")
    assert tab.text('[data-key="marks"]') == "1 ban"
    tab.open(address)
    rows = tab.wait_for(
        "[...document.querySelectorAll('.set li')].map((li) => li.dataset.row) + ''"
    )
    assert json.loads(f"[{rows['value']}]") == studio(songs).picked()

    tab.click('nav [href="#compare"]')
    tab.click(".answers button")
    assert tab.text(".compare .hint").startswith("Pair 2 of")
    tab.click("#export")
    assert tab.text("pre.select").startswith("ddpref select ")
    assert tab.errors == []
