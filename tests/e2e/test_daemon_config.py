"""The configuration file: its errors, its variables, and the schema that describes it."""

import copy
import json
import re
import shutil
from pathlib import Path

import jsonschema
import pytest
import yaml
from running_daemon import ECHO_RULES, numbered, numbers_of

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "docs/schema/config.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)

STREAM = {
    "listen": "127.0.0.1:0",
    "allow": ["10.0.0.0/8"],
    "reorder": "1m30s",
    "idle": "never",
    "future": 0,
    "unwrap": "Records",
}
TLS = {"cert": "in/server.pem", "key": "in/server.key", "client_ca": "in/ca.pem", "handshake_timeout": "1s"}
CONNECTED = {**STREAM, "tls": TLS, "max_connections": 5, "timeout": "1m"}
TARGET = {
    "url": "https://a.test",
    "headers": {"A": "b"},
    "timeout": "1s",
    "ca": "rules.yaml",
    "proxy": "http://p",
}
EVERY_SETTING = {
    "rules": ["rules.yaml"],
    "workers": 2,
    "log_format": "json",
    "sigma_mapping": "flat",
    "state": "none",
    "metrics": {"listen": "[::1]:0", "allow": "::1"},
    "kafka": {
        "brokers": ["a.test:9092", "[::1]:9092"],
        "tls": {"ca": "in/ca.pem", "cert": "in/client.pem", "key": "in/client.key"},
        "sasl": {"mechanism": "PLAIN", "username": "u", "password": "p"},
        "options": {"linger.ms": 1},
        "group": "g",
        "checkpoints": "c",
        "commit": "1s",
        "timeout": "1m",
    },
    "sources": {
        "t": {"type": "tcp", **CONNECTED},
        "h": {
            "type": "http",
            **CONNECTED,
            "token": "x",
            "max_body": "1MB",
            "max_buffered": "1GB",
            "max_idempotency_keys": 5,
        },
        "l": {"type": "table", "path": "in/empty.json", "entity": "row", "unwrap": "rows"},
        "u": {"type": "udp", **STREAM, "max_peers": 5, "max_datagram": 1500, "receive_buffer": "1MB"},
    },
    "sinks": {
        "o": {"type": "stdout"},
        "f": {"type": "file", "path": "out.jsonl"},
        "t": {"type": "tcp", "address": "[::1]:5140"},
        "h": {"type": "http", **TARGET, "batch": 5, "format": "lines", "body": {"a": 1}, "escape": "slack"},
        "a": {"type": "alertmanager", **TARGET, "labels": ["user"], "resend": "1m", "lifetime": "1h"},
    },
    "rejects": "rejects.jsonl",
    "limits": {
        "cascade": 10,
        "memory": "1GiB",
        "rejects": "1 MiB",
        "spool": "1GB",
        "log": "1MB",
        "drain": "2s",
    },
}
TOPIC = {"type": "kafka", "topic": "t", "key": "id", "broadcast": False}
# Kafka sources cannot go with listeners.
EVERY_TOPIC = {
    **EVERY_SETTING,
    "sources": {
        "k": {**TOPIC, "types": ["thing"], "start": "latest", "reorder": 0, "idle": "never", "future": 0},
        "b": {**TOPIC, "topic": "b", "broadcast": True, "entity": "row"},
    },
    "sinks": {"k": {"type": "kafka", "topic": "out", "key": "data.n", "value": "data"}},
}
TOPIC_SECTIONS = {
    "kafka_source": ["sources", "k"],
    "kafka_broadcast": ["sources", "b"],
    "kafka_sink": ["sinks", "k"],
}
# Where each map of the schema is in EVERY_SETTING or EVERY_TOPIC.
SECTIONS = {
    "top": [],
    "metrics": ["metrics"],
    "limits": ["limits"],
    "tcp_source": ["sources", "t"],
    "tls": ["sources", "t", "tls"],
    "http_source": ["sources", "h"],
    "table_source": ["sources", "l"],
    "udp_source": ["sources", "u"],
    "stdout_sink": ["sinks", "o"],
    "file_sink": ["sinks", "f"],
    "tcp_sink": ["sinks", "t"],
    "http_sink": ["sinks", "h"],
    "alertmanager_sink": ["sinks", "a"],
    "kafka": ["kafka"],
    "kafka_tls": ["kafka", "tls"],
    "kafka_sasl": ["kafka", "sasl"],
    **TOPIC_SECTIONS,
}
SOURCE = "sources: {a: {type: tcp, listen: 0}}"


@pytest.fixture
def check(weir, certificates):
    (weir.folder / "rules.yaml").write_text(ECHO_RULES.replace("types:", "types:\n  row: {key: [id]}"))
    shutil.copytree(certificates, weir.folder / "in")
    (weir.folder / "in/empty.json").write_text("[]")

    def check(config, command="check", **options):
        (weir.folder / "weir.yaml").write_text(
            config if isinstance(config, str) else json.dumps(config, indent=1)
        )
        return weir(command, "weir.yaml", **options)

    return check


def section(name):
    """A copy of every setting, one map in it, and the schema of that map."""
    config = part = copy.deepcopy(EVERY_TOPIC if name in TOPIC_SECTIONS else EVERY_SETTING)
    for key in SECTIONS[name]:
        part = part[key]
    return config, part, SCHEMA["$defs"].get(name, SCHEMA)


def test_check_accepts_every_setting_and_opens_nothing(check, tmp_path):
    VALIDATOR.check_schema(SCHEMA)
    VALIDATOR.validate(EVERY_SETTING)
    VALIDATOR.validate(yaml.safe_load((ROOT / "config/weir.yaml").read_text()))
    result = check(EVERY_SETTING)
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "rules.yaml", "weir.yaml"]


@pytest.mark.parametrize("name", SECTIONS)
def test_the_schema_and_the_loader_know_the_same_keys(check, name):
    config, part, schema = section(name)
    assert part.keys() == schema["properties"].keys()
    part["zzzzzz"] = 1
    assert not VALIDATOR.is_valid(config)
    choices = re.search(r"the choices are: (.*)", check(config, "run").stderr)[1]
    assert set(choices.split(", ")) == schema["properties"].keys()


@pytest.mark.parametrize("group", ["source", "sink"])
def test_the_schema_and_the_loader_know_the_same_types(check, group):
    choices = check({**EVERY_SETTING, f"{group}s": {"x": {"type": "zzzzzz"}}}).stderr.splitlines()[0]
    in_schema = {name for name in SCHEMA["$defs"] if name.endswith(f"_{group}")}
    assert {
        f"{word}_{group}" for word in re.split(r", | or ", re.sub(r".*(be|of|:) ", "", choices))
    } == in_schema
    assert in_schema <= SECTIONS.keys()


@pytest.mark.parametrize("name", SECTIONS)
def test_the_schema_and_the_loader_agree_on_values(check, name):
    for key, rule in section(name)[2]["properties"].items():
        bounds = rule.get("anyOf", [{}])[0]
        values = [None, [], {"a": 1}]
        if "minimum" in bounds:
            values += [bounds["minimum"] - 1, bounds["minimum"], bounds["maximum"], bounds["maximum"] + 1]
        for value in values:
            config, part, _ = section(name)
            part[key] = value
            if value is None:
                del part[key]
            assert (check(config).returncode == 0) == VALIDATOR.is_valid(config), (key, value)


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        (f"{SOURCE}\nworker: 2", "3:1", "workers"),
        (f"{SOURCE}\nstate: rules.yaml", "3:1", "must name a folder"),
        (f"{SOURCE}\nlimits: {{memory: 4KiB}}", "3:18", "must be a size"),
        (f"{SOURCE}\nlimits: {{rejects: 99999999999999GiB}}", "3:19", "must be a size"),
        (f"{SOURCE}\nmetrics: {{listen: '0.0.0.0:9464'}}", "3:19", "allow"),
        (f"{SOURCE}\nsinks: {{a: {{type: kafka, topic: t}}}}", "3:19", "needs a top-level 'kafka'"),
        (f"{SOURCE}\nsinks: {{a: {{type: tcp, address: logs}}}}", "3:33", "a host and a port"),
        *(
            (f"{SOURCE}\nsinks: {{a: {{type: http,\n {setting}}}}}", place, message)
            for setting, place, message in [
                ("url: 'file:///x'", "4:7", "starts with http"),
                ("url: a.test/x", "4:7", "starts with http"),
                ("timeout: 0, url: 'http://a'", "4:11", "from 1ms"),
                ("headers: {A: \"b\\nC: d\"}, url: 'http://a'", "4:15", "line break"),
                ("headers: {A B: c}, url: 'http://a'", "4:12", "a header's name"),
                ("body: {a: '{{user}}'}, url: 'http://a'", "4:12", "data.NAME"),
            ]
        ),
        (f"{SOURCE}\nsinks: {{a: {{type: file, path: no/such}}}}", "3:31", "folder that does not exist"),
        (f"{SOURCE}\nsinks: {{a: {{type: file, path: .}}}}", "3:31", "not a folder"),
        (f"{SOURCE}\nsinks: {{a: {{type: file, path: x}}}}\nrejects: ./x", "4:10", "another setting writes"),
        (f"{SOURCE}\nsinks: {{a: {{type: stdout}}, b: {{type: stdout}}}}", "3:32", "only one stdout"),
        (f"{SOURCE}\n---\nworkers: 2", "4:1", "one YAML document"),
        ("sources: {}", "2:1", "'sources' is empty"),
        ("sources: {a: {listen: 0}}", "2:14", "needs a 'type'"),
        ("sources: {a: {type: tcp, listen: 0, tls: {}}}", "2:42", "cert"),
        ("sources: {a: {type: kafka, topic: t}}", "2:21", "needs a top-level 'kafka'"),
        ("sources: {a: {type: http, listen: '0.0.0.0:80'}}", "2:35", "a 'token'"),
        ("sources: {a: {type: http, token: '', listen: 0}}", "2:34", "'token' must be"),
        ("sources: {a: {type: http, timeout: 0, listen: 0}}", "2:36", "above 0"),
        ("sources: {a: {type: table, path: gone, entity: row}}", "2:34", "No such file"),
        ("sources: {a: {type: table, entity: thing, path: in/empty.json}}", "2:36", "has a 'key'"),
        *(
            (
                f"sources: {{a: {{type: tcp, listen: '[::]:1', tls: {{key: in/{key}, cert: in/ca.pem}}}}}}",
                *error,
            )
            for key, *error in [
                ("ca.key", "2:34", "'client_ca'"),
                ("client.key", "2:55", "not the key of 'cert'"),
                ("locked.key", "2:55", "no passphrase"),
            ]
        ),
        ("sources: {a: {type: udp, listen: '[::]:5140'}}", "2:34", "allow"),
        ("sources: {a: {type: tcp, listen: 0, allow: [10.0.0.0/33]}}", "2:45", "addresses and networks"),
        ("sources: {a: {type: tcp, listen: 0, reorder: soon}}", "2:46", "duration"),
        *(
            (f"sources: {{a: {{type: tcp, listen: '{address}'}}}}", "2:34", "must be an address")
            for address in ["65536", ":5140", "127.0.0.1", "::1:5140", "example.com:80", "127.0.0.1:-1", ""]
        ),
        ("sources: {a: {type: tcp, listen: '${WEIR_UNSET}'}}", "2:34", "WEIR_UNSET is not set"),
        ("sources: {a: {type: tcp, listen: '${OPEN'}}", "2:34", "write a variable as"),
    ],
)
def test_an_error_names_its_place_and_cause(check, text, place, message):
    result = check(f"rules: rules.yaml\n{text}\n")
    assert result.returncode == 2
    assert re.search(rf"^weir.yaml:{place}: error: .*{re.escape(message)}", result.stderr, re.MULTILINE), (
        result.stderr
    )


@pytest.mark.parametrize("guard", [{"allow": ["10.0.0.0/8"]}, {"token": "x"}, {"tls": TLS}])
def test_a_guard_opens_other_addresses(check, guard):
    source = {"type": "http", "listen": "0.0.0.0:5140", **guard}
    assert check({"rules": "rules.yaml", "sources": {"a": source}}).returncode == 0


@pytest.mark.parametrize("command", ["check", "run"])
def test_errors_in_the_configuration_and_the_rules_come_together(check, tmp_path, command):
    (tmp_path / "rules.yaml").write_text(ECHO_RULES.replace("}}]", "}, to: [pagr]}]"))
    config = f"rules: [rules.yaml, gone.yaml]\n{SOURCE}\nworkers: 0\nsinks: {{pager: {{type: stdout}}}}"
    result = check(config, command)
    assert result.returncode == 2
    assert re.findall(r"^(\S+:\d+):\d+: error", result.stderr, re.MULTILINE) == [
        "weir.yaml:1",
        "weir.yaml:3",
        "rules.yaml:5",
    ]
    assert re.search(r"rule 'echo' sends to 'pagr'.*did you mean .pager", result.stderr)


def test_an_error_never_shows_what_a_variable_holds(check):
    config = json.loads(
        json.dumps(EVERY_SETTING),
        object_hook=lambda part: {
            key: value if isinstance(value, dict) or key == "type" else "${SECRET}"
            for key, value in part.items()
        },
    )
    config["sinks"]["o"]["type"] = "${SECRET}"
    result = check(config, "run", env={"SECRET": "hunter2/x"})
    assert result.returncode == 2 and result.stderr.count("error:") > 15
    assert "hunter2" not in result.stderr


def test_variables_are_values_and_paths_are_relative_to_the_file(launch, tmp_path):
    folder = tmp_path / "etc"
    folder.mkdir()
    (folder / "rules.yaml").write_text(ECHO_RULES)
    (folder / "weir.yaml").write_text("""
rules: rules.yaml  # ${NOT_IN_COMMENTS}
workers: ${WORKERS}
sources:
  tcp: {type: tcp, listen: "${HOST:-127.0.0.1}:${EMPTY:-0}"}
sinks:
  log:
    type: file
    path: ${NAME}$${kept}
""")
    daemon = launch(
        "etc/weir.yaml", env={"WORKERS": "3", "HOST": "127.0.0.2", "EMPTY": "", "NAME": "a: ${B} #"}
    )
    assert daemon.address("tcp")[0] == "127.0.0.2"
    assert "workers: 3" in daemon.log()
    daemon.send(numbered([1]))
    daemon.stop()
    assert numbers_of(daemon.records("etc/a: ${B} #${kept}")) == [1]
    assert (folder / "weir-state/rejects.jsonl").exists()


def test_a_file_saved_on_windows(check):
    assert check(f"\ufeffrules: rules.yaml\r\n{SOURCE}\r\n").returncode == 0


def test_a_rule_file_in_place_of_the_configuration_is_called_that(check):
    result = check(ECHO_RULES, "run")
    assert result.returncode == 2
    assert "this is a rule file" in result.stderr
