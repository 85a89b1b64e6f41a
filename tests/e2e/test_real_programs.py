"""Debian's own senders and scraper, on loopback."""

import gzip
import json
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest
from running_daemon import numbered, numbers_of


def needs(program):
    return pytest.mark.skipif(
        not shutil.which(program), reason=f"{program} is not on PATH; ./dev test provides it"
    )


@contextmanager
def running(log, *command):
    with open(log, "wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield
        finally:
            process.kill()


@needs("rsyslogd")
def test_rsyslog_forwards_every_message_in_order(start, tmp_path):
    daemon = start()
    (tmp_path / "rsyslog.conf").write_text(f"""
module(load="imuxsock" SysSock.Use="off")
input(type="imuxsock" Socket="{tmp_path}/s")
template(name="json" type="list" option.jsonf="on") {{ property(outname="n" name="msg" format="jsonf") }}
if $programname == "app" then
  action(type="omfwd" target="127.0.0.1" port="{daemon.address("tcp")[1]}" protocol="tcp" template="json")
""")
    program = Path(shutil.which("rsyslogd"))
    modules = next(program.parents[1].glob("lib/*/rsyslog"))
    messages = [f' "é" \\ {n}' for n in range(50)]
    with (
        running(
            tmp_path / "rsyslog.log", program, "-n", "-iNONE", f"-M{modules}/", f"-f{tmp_path}/rsyslog.conf"
        ),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as log,
    ):
        daemon.wait_for((tmp_path / "s").exists)
        for message in messages:
            log.sendto(f"<14>app:{message}".encode(), str(tmp_path / "s"))
        assert numbers_of(daemon.wait_for_records(len(messages))) == messages


@needs("curl")
def test_curl_posts_with_a_token_and_a_certificate(listen, certificates):
    source = listen("https", {"token": "secret", "tls": {"client_ca": str(certificates / "ca.pem")}})
    url = f"https://127.0.0.1:{source.daemon.address('in')[1]}/events"
    options = (
        "-q -sS --fail --noproxy * --cacert ca.pem --cert client.pem --key client.key --oauth2-bearer secret"
    )
    data = numbered(range(1500), pad="x" * 1000) + b"oops\n"  # So large that curl sends Expect.
    for body, headers in [(data, []), (gzip.compress(data), ["-HContent-Encoding: gzip"])]:
        command = ["curl", *options.split(), *headers, "--data-binary", "@-", url]
        result = subprocess.run(command, input=body, cwd=certificates, capture_output=True, check=True)
        assert [reject["line"] for reject in json.loads(result.stdout)["rejects"]] == [1501]
    assert numbers_of(source.daemon.stop()) == list(range(1500)) * 2


@needs("prometheus")
def test_prometheus_scrapes_and_a_query_finds_the_series(start, tmp_path):
    daemon = start()
    daemon.send(numbered([1, 2, 3]))
    job = {"job_name": "weir", "static_configs": [{"targets": [f"127.0.0.1:{daemon.monitor_address()[1]}"]}]}
    (tmp_path / "p.yml").write_text(
        json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]})
    )
    log = tmp_path / "prometheus.log"
    flags = [f"--config.file={tmp_path}/p.yml", f"--storage.tsdb.path={tmp_path}/data"]

    def firings(port):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", "/api/v1/query?query=weir_firings_total")
        with connection.getresponse() as response, suppress(json.JSONDecodeError):  # Until it is ready.
            return [(row["metric"]["rule"], row["value"][1]) for row in json.load(response)["data"]["result"]]

    with running(log, "prometheus", *flags, "--web.listen-address=127.0.0.1:0"):
        found = daemon.wait_for(lambda: re.search(r'"Listening on" address=127.0.0.1:(\d+)', log.read_text()))
        daemon.wait_for(lambda: firings(int(found[1])) == [("echo", "3")])
