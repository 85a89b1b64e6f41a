"""Shared by the tests of the commands that read files."""

import json

# Emits the field `n` of every object.
ECHO = """
time: ts
types:
  any: {where: 'true'}
rules:
  - name: echo
    when: [{match: any, as: e}]
    then: [{emit: {n: e.n}}]
"""


def lines(objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


def write(weir, name, content):
    """Puts text, bytes or a list of objects in the test's folder, and gives the name."""
    if isinstance(content, list):
        content = lines(content)
    path = weir.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def replay(weir, content, *args, rules=ECHO):
    return weir("replay", write(weir, "rules.yaml", rules), write(weir, "in.json", content), *args)


def records(result):
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


def echoed(result):
    return [record["data"]["n"] for record in records(result)]
