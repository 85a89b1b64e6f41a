"""What the commands say of Sigma rules that do not fire."""

import json

from replaying import write
from sigma_files import documents, evtx, rule, run, titles

EVENT = evtx({"Image": "a.exe", "User": "ann"})
SOUND = rule("sound", {"Image": "a.exe"})
TYPO = rule("typo", {"Imgae": "a.exe"})
MANY = [rule(f"r{i}", {f"Field{i}": "x"}) for i in range(31)]
UNSEEN = "Fields that rules read but no object had: "


def output(weir, command, rules, *args, event=EVENT):
    result = weir(
        command, write(weir, "r.yml", documents(*rules)), write(weir, "e.jsonl", json.dumps(event)), *args
    )
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def test_only_a_field_with_none_of_its_paths_is_named(weir):
    assert UNSEEN not in output(weir, "replay", [SOUND])
    assert UNSEEN not in output(weir, "replay", [SOUND], "--sigma-mapping", "flat", event={"Image": "x"})
    assert f"{UNSEEN}Event.EventData.Imgae\n" in output(weir, "replay", [SOUND, TYPO])


def test_among_many_rules_only_the_fields_of_correlations_and_own_rules_are_named(weir):
    count = {
        "type": "event_count",
        "rules": ["sound", "r0"],
        "group-by": ["Usr"],
        "timespan": "1m",
        "condition": {"gt": 1},
    }
    own = "types: {t: {where: true}}\nrules: [{name: own, when: [{match: t, where: colour == 1}]}]\n"
    assert UNSEEN not in output(weir, "replay", MANY)
    text = output(weir, "replay", [*MANY, SOUND, {"title": "C", "correlation": count}, own])
    assert f"{UNSEEN}Event.EventData.Usr, colour\n" in text


def test_why_names_the_fields_of_its_rule(weir):
    assert f"{UNSEEN}Event.EventData.Imgae\n" in output(weir, "why", [*MANY, TYPO], "--rule", "typo")


def test_why_takes_an_id_in_place_of_a_title(weir):
    rules = [SOUND | {"id": "id-1"}, TYPO | {"title": "sound", "id": "id-2"}]
    assert "1 firing," in output(weir, "why", rules, "--rule", "id-1")
    assert output(weir, "why", rules, "--rule", "id-2").startswith("sound (id-2) (")


def test_events_of_another_form_lead_to_the_mapping(weir):
    text = output(weir, "replay", [SOUND], event={"winlog": {"channel": "Security"}})
    assert "--sigma-mapping" in text and UNSEEN not in text


def test_settings_inside_a_sigma_rule_count_or_get_a_warning(weir):
    settings = {"sigma": {"mapping": "flat"}, "vars": {"who": ["ann"]}}
    assert titles(run(weir, [rule("r", {"User|expand": "%who%"}, **settings)], [{"User": "ann"}])) == ["r"]
    assert "`time` does nothing inside a Sigma rule" in output(weir, "replay", [SOUND | {"time": "ts"}])


def test_a_filter_that_fits_no_rule_gets_a_warning(weir):
    body = {"rules": "any", "s": {"User": "ann"}, "condition": "not s"}
    misfit = {"title": "F", "logsource": {"product": "windwos"}, "filter": body}
    assert "no Sigma rule is for windwos" in output(weir, "replay", [SOUND, misfit])


def test_explain_keeps_the_brackets_of_a_condition(weir):
    detection = {"a": {"A": 1}, "b": [{"B": 1}, {"C": 1}], "condition": "a and b"}
    path = write(weir, "r.yml", documents(SOUND | {"detection": detection}))
    assert "alpha A == 1 && (B == 1 || C == 1)\n" in weir("explain", path, "--sigma-mapping", "flat").stdout


def test_a_rule_on_sigma_matches_says_that_the_set_has_no_sigma_rule(weir):
    result = weir("check", write(weir, "r.yaml", "rules: [{name: r, when: [{match: sigma}]}]"))
    assert result.returncode == 2 and "only in a set that has Sigma rules" in result.stderr
