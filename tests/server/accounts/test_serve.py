"""The real process, on loopback, spoken to as a proxy that ends TLS would speak to it."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from firstread.server.accounts.models import SignInFailure
from firstread.server.accounts.services import add_token

HOST = "desk.example.invalid"
URL = f"https://{HOST}"
PASSWORD = "quiet harbour lantern"


class Proxy:
    def __init__(self, port):
        self.port, self.cookies = port, SimpleCookie()

    def ask(self, path, body=None, **headers):
        jar = "; ".join(f"{name}={cookie.coded_value}" for name, cookie in self.cookies.items())
        usual = {
            "Host": HOST,
            "Origin": URL,
            "Cookie": jar,
            "X-Forwarded-For": "10.0.0.1, 192.0.2.7",
        }
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request("GET" if body is None else "POST", path, body, usual | headers)
            answer = connection.getresponse()
            answer.text = answer.read().decode()
        for cookie in answer.headers.get_all("Set-Cookie", ()):
            self.cookies.load(cookie)
        return answer

    def fill(self, path, **fields):
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', self.ask(path).text)[1]
        body = urlencode(fields | {"csrfmiddlewaretoken": token})
        return self.ask(path, body, **{"Content-Type": "application/x-www-form-urlencoded"})


def test_a_first_serve_behind_a_proxy(tmp_path):
    customers = tmp_path / "customers.csv"
    customers.write_text("customer_id,email,plan\nCM-7,dee@example.invalid,priority\n")
    token = add_token("crm", ["submit"], "test")
    command = ["serve", "--port", "0", "--reader", "given", "--customers", str(customers)]
    with subprocess.Popen(
        [sys.executable, "-m", "firstread", *command],
        env=os.environ | {"FIRSTREAD_URL": URL},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            listening = next(line for line in server.stderr if "Listening on" in line)
            link = next(line for line in server.stdout if line.startswith(URL)).strip()
            proxy = Proxy(int(listening.rpartition(":")[2]))

            assert proxy.fill("/sign-in", name="lead", password="lead").status == 400
            assert SignInFailure.objects.filter(key="192.0.2.7").exists()
            assert proxy.fill(link.removeprefix(URL)).headers["Location"] == "/account"
            assert proxy.fill("/account", password=PASSWORD, again=PASSWORD).status == 302
            for name in ("firstread_session", "firstread_csrf"):
                assert proxy.cookies[name]["secure"] and proxy.cookies[name]["httponly"]

            docs = proxy.ask("/api/v1/docs")
            assert "default-src 'none'" in docs.headers["Content-Security-Policy"]
            assert docs.headers["Strict-Transport-Security"]
            for asset in re.findall(r'(?:src|href)="(/static/[^"]+)', docs.text):
                assert proxy.ask(asset).status == 200
            assert proxy.ask("/", Host="other.example.invalid").status == 400

            row = {
                "body": "Offline.",
                "from": "dee@example.invalid",
                "issue_category": "connectivity",
            }
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            answer = proxy.ask("/api/v1/tickets", json.dumps(row), **headers)
            assert (answer.status, json.loads(answer.text)["customer_id"]) == (201, "CM-7")
        finally:
            server.terminate()
        log = server.stderr.read()
    assert server.returncode == 0
    key = re.search("key=([^&]+)", link)[1]
    for secret in (token, key, PASSWORD, proxy.cookies["firstread_session"].value):
        assert secret not in log
