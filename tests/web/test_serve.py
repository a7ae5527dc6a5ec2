"""The server's guards, and `kunugi serve` as a process."""

import http.client
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
from scripted import ScriptedReader, look, photo
from serving import Table, client_of, table_server
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.commands.serve import announce
from kunugi.web.server.guard import UPLOAD
from kunugi.web.server.listener import network_addresses

DEMO = Path(__file__).parents[2] / "datasets" / "demo"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with table_server(tmp_path_factory.mktemp("data")) as server:
        yield server


@pytest.fixture
def table(server):
    with client_of(server.address) as client:
        yield Table(client)


def ask(server, method, path, **headers):
    """Sends the path as it is written, and no body, whatever the headers promise."""
    connection = http.client.HTTPConnection(urlsplit(server.address).netloc, timeout=20)
    try:
        connection.request(
            method, path, headers={name.replace("_", "-"): text for name, text in headers.items()}
        )
        response = connection.getresponse()
        return SimpleNamespace(
            status=response.status, text=response.read().decode(), headers=response.headers
        )
    finally:
        connection.close()


def test_nothing_is_served_or_changed_without_the_token(server, table):
    photo_id = table.photograph([0])["photos"][0]["id"]
    game = f"api/{table.path}"
    for path in ("", "static/table/app.js", "api/games", game, f"{game}/photos/{photo_id}", f"{game}/sheet"):
        assert "Open the address" in ask(server, "GET", f"/{path}").text
        for wrong in (server.token[:-1], server.token + "x", "%C3%A9"):
            assert ask(server, "GET", f"/{wrong}/{path}").status == 403
        assert table.client.get(server.address + path).status_code == 200
    assert ask(server, "DELETE", f"/{game}").status == 403
    assert table.game["result"]["total"] == 7


def test_each_start_has_a_token_of_its_own(server, tmp_path):
    with table_server(tmp_path) as other:
        assert other.token != server.token
        assert len(other.token) >= 22


def test_the_address_works_without_its_last_slash(server):
    assert ask(server, "GET", f"/{server.token}").headers["location"] == f"/{server.token}/"


def test_another_host_or_origin_is_refused_even_with_the_token(server, table):
    path, port = f"/{server.token}/api/{table.path}", urlsplit(server.address).port
    for host in (f"elsewhere.test:{port}", "127.0.0.1", f"127.0.0.1:{port}.elsewhere.test"):
        assert ask(server, "DELETE", path, Host=host).status == 403
    for origin in ("http://elsewhere.test", "null", f"http://127.0.0.1:{port + 1}"):
        assert ask(server, "DELETE", path, Origin=origin).status == 403
    assert ask(server, "GET", path, Host=f"localhost:{port}", Origin=f"http://localhost:{port}").status == 200


def test_paths_do_not_lead_out_of_the_pages_or_the_games(server, table):
    for path in (
        "static/../_guard.py",
        "static/%2e%2e/_guard.py",
        "api/games/..",
        f"api/{table.path}/photos/..%2fgame.json",
        "docs",
    ):
        assert ask(server, "GET", f"/{server.token}/{path}").status == 404


def test_the_page_may_load_nothing_from_elsewhere(server):
    headers = ask(server, "GET", f"/{server.token}/").headers
    assert "default-src 'self'" in headers["content-security-policy"]
    assert headers["referrer-policy"] == "same-origin"


@pytest.mark.parametrize(("name", "megabytes"), [("a.jpg", 100), ("a.MOV", 1000), ("a.json", 1)])
def test_a_file_past_its_limit_is_refused_before_it_is_sent(server, table, name, megabytes):
    path = f"/{server.token}/api/{table.path}/files?name={name}"
    answer = ask(server, "PUT", path, Content_Type=UPLOAD, Content_Length=str(megabytes * 10**6 + 1))
    assert answer.status == 413
    assert f"{name} is larger than {megabytes} MB" in answer.text
    assert table.client.get(f"{table.path}/room", params={"name": name, "size": megabytes * 10**6}).is_success


def test_a_body_of_unknown_or_great_length_is_refused(server, table):
    path = f"/{server.token}/api/{table.path}"
    assert ask(server, "PATCH", path, Content_Length="1000001", Content_Type=UPLOAD).status == 413
    assert ask(server, "PUT", f"{path}/files?name=a.jpg", Transfer_Encoding="chunked").status == 411


def test_an_upload_has_no_name_on_the_disk_that_a_killed_server_could_leave(tmp_path, monkeypatch):
    (spool := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spool))
    listed = []
    reader = ScriptedReader(lambda photo: listed.append(list(spool.iterdir())) or look(photo))
    with table_server(tmp_path, reader) as server, client_of(server.address) as client:
        Table(client).photograph([0])
    assert listed == [[]]


def test_the_25th_photo_is_refused(table):
    for bearing in range(0, 240, 10):
        table.upload("image.jpg", photo(bearing)).raise_for_status()
    refused = table.upload("one more.jpg", photo(300))
    assert (refused.status_code, len(table.game["photos"])) == (413, 24)
    assert "one more.jpg does not fit: a game holds 24 photos" in refused.json()["detail"]


def test_the_wifi_address_comes_before_those_of_containers(monkeypatch):
    interfaces = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "eth1": "169.254.3.3",
        "eth0": "10.0.0.2",
        "wlan0": "192.168.1.7",
    }
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in interfaces.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth0") for name in entries}
    )
    assert network_addresses() == ["192.168.1.7", "169.254.3.3", "172.17.0.1"]


def test_the_printed_qr_code_holds_the_phones_address(capsys):
    import cv2
    import numpy as np

    address = "http://192.168.1.7:8765/0123456789abcdefghijkl/"
    announce(SimpleNamespace(address="http://127.0.0.1:8765/", phone_addresses=[address]))
    halves = {"█": (255, 255), "▀": (255, 0), "▄": (0, 255), " ": (0, 0)}
    lines = capsys.readouterr().out.splitlines()[2:]
    code = np.vstack([np.array([halves[sign] for sign in line], np.uint8).T for line in lines])
    picture = np.pad(np.kron(code[:-1], np.ones((8, 8), np.uint8)), 32, constant_values=255)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == address


def test_a_busy_port_a_bad_host_and_a_missing_model_are_explained(server, tmp_path):
    def serve(*options):
        return CliRunner().invoke(app, ["serve", "--data", str(tmp_path), "--host", "127.0.0.1", *options])

    for options, status, words in (
        (("--port", str(urlsplit(server.address).port)), 1, "Choose another --port"),
        (("--host", "my laptop"), 2, "IPv4 address"),
        (("--model", str(tmp_path / "none.onnx")), 1, "none.onnx"),
    ):
        outcome = serve(*options)
        assert outcome.exit_code == status
        assert words in outcome.stderr


@contextmanager
def process(*arguments):
    """Runs a command of the real product until the block ends, and then kills it outright."""
    command = [sys.executable, "-m", "kunugi.cli", *map(str, arguments), "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
        try:
            with client_of(re.search(r"http://\S+", running.stdout.readline())[0]) as client:
                yield client
        finally:
            running.kill()


def test_the_real_reader_scores_a_game_that_survives_a_killed_server(tmp_path):
    photos = sorted(DEMO.glob("*.jpg"))
    with process("serve", "--data", tmp_path) as client:
        table = Table(client)
        for path in photos:
            table.upload(path.name, path.read_bytes()).raise_for_status()
        read = table.read()
        corrected = table.edit("put", kind="leaf", on=["trunk"])
        assert client.post(f"{table.path}/data-set").json()["message"]
        assert "data:image/jpeg" in client.get(f"{table.path}/sheet").text
        second = CliRunner().invoke(
            app, ["serve", "--data", str(tmp_path), "--host", "127.0.0.1", "--port", "0"]
        )
        assert (second.exit_code, "already serving" in second.stderr) == (1, True)
    assert len(corrected["pieces"]) == len(read["pieces"]) + 1 > 10
    assert sum(read["coverage"]["sides"]) >= 3
    with process("serve", "--data", tmp_path) as table.client:
        assert table.game == corrected
        assert table.edit("undo")["result"] == read["result"]
        assert table.read(replace=True)["result"] == read["result"]
    checked = CliRunner().invoke(app, ["dataset", "check", str(tmp_path / "photos")])
    assert "No problems." in checked.stdout


def test_annotate_labels_real_photos_and_names_a_broken_one(tmp_path, capfd):
    for path in sorted(DEMO.glob("*.jpg"))[:3]:
        (tmp_path / path.name).write_bytes(path.read_bytes())
    (tmp_path / "empty.jpg").touch()
    with process("annotate", tmp_path) as client:
        assert len(client.get("photos").json()["photos"]) == 4
        assert "empty.jpg is empty" in client.get("photos/0").json()["detail"]
        labels = client.get("photos/1").json()["photos"]["1"]["state"]["labels"]
        assert "trunk" in {label["id"] for label in labels}
        assert client.get(client.base_url.join("/api/photos")).status_code == 403
    assert "empty.jpg is empty" in capfd.readouterr().err
