"""The files in deploy/, each checked with its own tool or against the real daemon."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
import yaml
from conftest import ROOT
from tools import run

pytestmark = pytest.mark.unsanitized

DEPLOY = ROOT / "deploy"
ALERTS = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
QUERIES = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]


def copy_config(name, folder):
    """With its folders under /var moved into the test's own, and on free ports of loopback."""
    text = re.sub(r"/var/\w+/weir", str(folder), (DEPLOY / name).read_text())
    (folder / "weir.yaml").write_text(re.sub(r"listen: [\d.:]+", "listen: 127.0.0.1:0", text))
    shutil.copy(DEPLOY / "rules.yaml", folder)


def test_the_unit_is_valid_and_hardened(weir, tmp_path):
    unit = tmp_path / "weir.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("ExecStart=weir ", f"ExecStart={weir.path} "))
    # systemd may be unpacked anywhere.
    system_units = Path(shutil.which("systemd-analyze")).resolve().parents[2] / "lib/systemd/system"
    env = {**os.environ, "SYSTEMD_UNIT_PATH": str(system_units)}
    # A setting that systemd does not know is only a warning.
    assert run("sh", "-c", 'systemd-analyze verify --man=no "$0" 2>&1', unit, env=env) == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=15", unit, env=env)


def test_the_rules_pass_their_tests_and_the_image_has_a_valid_configuration(weir, tmp_path):
    assert weir("test", DEPLOY / "rules.yaml").returncode == 0
    for name in "rules.yaml", "container/weir.yaml":
        shutil.copy(DEPLOY / name, tmp_path)
    result = weir("check", "weir.yaml")
    assert result.returncode == 0, result.stderr


def test_the_compose_file_is_valid_and_its_files_exist():
    env = {**os.environ, "GRAFANA_PASSWORD": "example"}
    services = yaml.safe_load(run("docker-compose", "-f", DEPLOY / "compose.yaml", "config", env=env))[
        "services"
    ]
    mounted = [volume.split(":")[0] for service in services.values() for volume in service["volumes"]]
    files = [Path(path) for path in mounted if "/" in path]
    assert files and all(path.exists() for path in files)


def test_each_alert_passes_a_case():
    cases = DEPLOY / "prometheus/alerts_test.yml"
    run("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
    run("promtool", "check", "rules", DEPLOY / "prometheus/alerts.yml")
    run("promtool", "test", "rules", cases)
    assert set(re.findall(r"alertname: (\w+)", cases.read_text())) == {alert["alert"] for alert in ALERTS}


def test_the_dashboard_has_valid_queries(tmp_path):
    rules = [
        {"record": "panel", "expr": query["expr"].replace("$__rate_interval", "1m")} for query in QUERIES
    ]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    run("promtool", "check", "rules", "--lint=none", tmp_path / "panels.yml")


def test_every_metric_and_label_that_is_named_is_served(start):
    served = {}
    for series in start().metrics():
        served.setdefault(series.split("{")[0], {"instance"}).update(re.findall(r'(\w+)="', series))
    uses = [
        (alert["expr"], alert["annotations"]["summary"]) for alert in ALERTS if alert["alert"] != "WeirDown"
    ]
    uses += [(query["expr"], query["legendFormat"]) for query in QUERIES]
    uses += [(DASHBOARD["templating"]["list"][1]["query"], "")]
    for expression, text in uses:
        names = re.findall(r"\b(?:weir|process)_\w+", expression)
        assert names and set(names) <= set(served), expression
        assert set(re.findall(r"{{(?: \$labels\.)?(\w+)", text)) <= served[names[0]], text


def test_rsyslog_with_the_snippet_makes_the_first_rule_fire(launch, tmp_path):
    copy_config("weir.yaml", tmp_path)
    daemon = launch("weir.yaml")
    snippet = (DEPLOY / "senders/rsyslog.conf").read_text()
    (tmp_path / "rsyslog.conf").write_text(
        f'global(workDirectory="{tmp_path}")\n'
        'module(load="imuxsock" SysSock.Use="off")\n'
        f'input(type="imuxsock" Socket="{tmp_path}/syslog" HostName="web1")\n'
        + snippet.replace('port="5140"', f'port="{daemon.address("logs")[1]}"')
    )
    program = Path(shutil.which("rsyslogd"))
    modules = next(program.parents[1].glob("lib/*/rsyslog"))
    command = [program, "-M", f"{modules}/", "-f", tmp_path / "rsyslog.conf"]
    run(*command, "-N1")
    with subprocess.Popen([*command, "-n", "-iNONE"]) as rsyslog:
        try:
            daemon.wait_for((tmp_path / "syslog").exists)
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as log:
                for _ in range(5):
                    log.sendto(b'<38>sshd[7]: Failed password for "ro\\ot"', str(tmp_path / "syslog"))
            (record,) = daemon.wait_for_records(1, "records.jsonl")
        finally:
            rsyslog.kill()
    assert (record["rule"], record["data"]) == ("ssh-guessing", {"host": "web1"})
    assert daemon.metric("weir_rejects_total") == 0
