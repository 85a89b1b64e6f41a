"""Winlogbeat's events, which lack empty values, and which its pipelines rewrite into ECS."""

import pytest
from replaying import write
from sigma_files import SYSMON, documents, rule, run, stamp, titles

POWERSHELL = "Microsoft-Windows-PowerShell/Operational"
SOURCES = {
    "process_creation": (SYSMON, 1),
    "network_connection": (SYSMON, 3),
    "image_load": (SYSMON, 7),
    "create_remote_thread": (SYSMON, 8),
    "registry_set": (SYSMON, 13),
    "ps_module": (POWERSHELL, 4103),
    "ps_script": (POWERSHELL, 4104),
    "ps_classic_start": ("Windows PowerShell", 400),
    "security": ("Security", 4624),
    "application": ("Application", 1),
}


def data(**values):
    return {"winlog": {"event_data": values}}


def registry(kind, value, details):
    return {
        "registry": {"path": "HKLM\\Run", "data": {"type": kind, "strings": [value]}},
        "message": f"Registry value set:\nTargetObject: HKLM\\Run\nDetails: {details}\nUser: PC\\ann",
    }


def user(domain):
    return {"user": {"domain": domain, "name": "SYSTEM"}}


DWORD = "DWORD (0x00000001)"
# A source, a selection, the events that it matches, and one that it does not.
CASES = [
    ("create_remote_thread", {"StartModule": ""}, [data(TargetImage="x")], data(StartModule="x")),
    ("process_creation", {"CommandLine": ""}, [{}], {"process": {"command_line": "x"}}),
    (
        "process_creation",
        {"CommandLine|contains": "x"},
        [data(CommandLine="x"), {"process": {"command_line": "x"}}],
        {},
    ),
    (
        "process_creation",
        {"Image": "x"},
        [data(NewProcessName="x"), {"process.executable": "x"}],
        data(Image="y") | {"process.executable": "x"},
    ),
    ("process_creation", {"ParentImage|exists": True}, [{"process": {"parent": {"executable": "x"}}}], {}),
    ("process_creation", {"User": "NT AUTHORITY\\SYSTEM"}, [user("NT AUTHORITY")], user("PC")),
    (
        "process_creation",
        {"Hashes|contains": "IMPHASH=AB"},
        [{"process": {"pe": {"imphash": "ab"}}}],
        {"process": {"hash": {"md5": "ab"}}},
    ),
    (
        "image_load",
        {"ImageLoaded": "x", "Hashes|contains": "MD5=AB"},
        [{"file": {"path": "x", "hash": {"md5": "ab"}}}],
        {"file": {"path": "x"}},
    ),
    (
        "network_connection",
        {"Initiated": "true"},
        [{"network": {"direction": "egress"}}],
        {"network": {"direction": "ingress"}},
    ),
    ("network_connection", {"Initiated": "false"}, [{"network": {"direction": "ingress"}}], {}),
    (
        "network_connection",
        {"DestinationIp|cidr": "10.0.0.0/8", "DestinationPort": 22},
        [{"destination": {"ip": "10.0.0.1", "port": 22}}],
        {},
    ),
    ("registry_set", {"Details": DWORD}, [registry("SZ_DWORD", "1", DWORD)], registry("REG_SZ", "1", "1")),
    ("registry_set", {"TargetObject": "*Run", "Details": "x"}, [registry("REG_SZ", "x", "x")], {}),
    ("ps_script", {"ScriptBlockText": "x"}, [{"powershell": {"file": {"script_block_text": "x"}}}], {}),
    ("ps_module", {"Payload|contains": "x"}, [{"message": "x"}], data(Payload="y") | {"message": "x"}),
    ("ps_classic_start", {"Data|contains": "x"}, [data(param3="x"), {"message": "x"}], {}),
    ("security", {"IpAddress": "::1"}, [{"source": {"ip": "::1"}}], {"destination": {"ip": "::1"}}),
    ("application", {"Level": 2}, [{"log": {"level": "error"}}], {"log": {"level": "Fehler"}}),
]


@pytest.mark.parametrize(("source", "selection", "hits", "miss"), CASES, ids=[str(case[1]) for case in CASES])
def test_field(weir, source, selection, hits, miss):
    channel, event_id = SOURCES[source]
    head = {"channel": channel, "event_id": str(event_id)}
    events = [
        {"@timestamp": stamp(0), **event, "winlog": head | event.get("winlog", {})} for event in [*hits, miss]
    ]
    logsource = {"product": "windows", "category" if "_" in source else "service": source}
    found = run(weir, [rule("r", selection, logsource)], events, "--sigma-mapping", "winlogbeat")
    assert [record["data"]["event"] for record in found] == events[:-1]


def test_a_correlation_groups_both_forms_together(weir):
    count = {
        "type": "event_count",
        "rules": ["r"],
        "group-by": ["User"],
        "timespan": "1m",
        "condition": {"gte": 2},
    }
    head = {"channel": SYSMON, "event_id": 1}
    events = [
        {"@timestamp": stamp(0), "winlog": head | {"event_data": {"User": "PC\\SYSTEM"}}},
        {"@timestamp": stamp(1), "winlog": {"channel": SYSMON}, "event": {"code": "1"}, **user("PC")},
    ]
    rules = [{"title": "C", "correlation": count}, rule("r", {"EventID": 1})]
    assert titles(run(weir, rules, events, "--sigma-mapping", "winlogbeat")) == ["C"]


@pytest.mark.parametrize(
    ("expression", "place"), [("concat(a,", "m.yaml:2:"), ("cnocat(a, b)", "m.yaml:2:10:")]
)
def test_a_wrong_expression_in_a_mapping_is_placed_there(weir, expression, place):
    mapping = write(weir, "m.yaml", f"otherwise:\n  Image: {expression}\n")
    result = weir(
        "check", write(weir, "r.yml", documents(rule("r", {"Image": "x"}))), "--sigma-mapping", mapping
    )
    assert result.returncode == 2 and result.stderr.startswith(place)
