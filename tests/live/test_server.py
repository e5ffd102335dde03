import http.client
import json
from urllib.parse import urlsplit

import psutil
import pytest
from view_networks import gated_network, gated_trials

import neurosim as ns

STEP = json.dumps({"do": "step", "with": {"size": "trial"}})


def test_only_its_own_page_with_the_token_is_answered():
    view = ns.live.LiveView(ns.Simulator(gated_network()), gated_trials())
    with view.server() as server, view.server() as other:
        url = urlsplit(server.url)

        def status(method, query=url.query, **headers):
            connection = http.client.HTTPConnection(url.hostname, url.port)
            connection.request(method, f"/?{query}", STEP if method == "POST" else None, headers)
            with connection.getresponse() as response:
                return response.status

        listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
        assert [ip for ip, port in listening if port == url.port] == ["127.0.0.1"]
        for method in ("GET", "POST"):
            for query in ("", "token=", "token=%C3%A9", urlsplit(other.url).query):
                assert status(method, query) == 403
            for origin in ("null", "http://other.invalid", other.url.partition("/?")[0]):
                assert status(method, Origin=origin) == 403
            assert status(method, Host="other.invalid", Origin="http://other.invalid") == 403
        assert view.sim.trial == 0
        assert status("POST", Origin=f"http://{url.netloc}") == status("GET") == 200
        assert view.sim.trial == 1
        with pytest.raises(ns.ValidationError, match=f"port {url.port}"):
            view.server(url.port)
