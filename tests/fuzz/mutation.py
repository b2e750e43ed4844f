"""Changes to bytes rarely leave JSON valid, so most mutations of JSON change one of its values instead."""

import copy
import json
import random

KEYS = """$ref $defs $id $schema $dynamicRef allOf anyOf oneOf not if items prefixItems properties required
enum const type default pattern format additionalProperties nullable name title description inputSchema
outputSchema annotations icons execution _meta tools result error id method nextCursor url command args env
"""
VALUES = [
    *(None, True, False, 0, -1, 1.5, 1e308, 10**40, [], {}, [[]], [None], [{}], {"": {}}),
    *("", " ", "#", "#/", "#/$defs/a", "#/properties", "object", "array", "null", "..", "../..", "a/b"),
    *("\x00", "\ud800", "\x1b[2J", "\u202e", "\U000e0041", "\r\n", "²", "İ", "a" * 300, "9" * 4400),
    *(
        "http://[",
        "http://a:b",
        "https://a..b/",
        "http://xn--/",
        "${a}",
        "${env:}",
        "{a}",
        "%",
        "~no-such-user/a",
    ),
]


def mutate_json(data, seed):
    """None if the bytes should be mutated as bytes."""
    chance = random.Random(seed)
    try:
        root = [json.loads(data)]
        if chance.random() < 0.3:
            return None
        places = list(_places(root))
        parent, key = chance.choice(places)
        donor, donor_key = chance.choice(places)
        value = copy.deepcopy(chance.choice([donor[donor_key], *chance.choices(VALUES, k=3)]))
        action = chance.choice(["replace", "replace", "add", "delete"])
        if action == "replace" or parent is root:
            parent[key] = value
        elif action == "delete":
            del parent[key]
        elif isinstance(parent, list):
            parent.append(value)
        else:
            parent[chance.choice([*KEYS.split(), str(donor_key), "\ud800", ""])] = value
        return json.dumps(root[0]).encode()
    except (ValueError, RecursionError):
        return None


def _places(parent):
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])
