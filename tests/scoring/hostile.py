"""Tool lists built to exhaust the rules. The tests check the results, and the benchmark times them."""

import random

MEGABYTE = 1_000_000
RUN_UNITS = (
    " ",
    "\n",
    "a",
    "A",
    "!",
    "1",
    "(",
    "中",
    "😀",
    "\u0301",
    "\ud83d",
    "show ",
    "must use ",
    "a:",
    "aB",
)


def with_schema(schema, name="probe"):
    return {"name": name, "description": "Looks at one thing and reports on it.", "inputSchema": schema}


def long_run(unit, length=MEGABYTE):
    run = unit * (length // len(unit))
    schema = {"type": "object", "properties": {run: {"description": run}, "bare": {}}}
    return [{"name": run, "description": f"x{run}x", "inputSchema": schema}, with_schema({})]


def nested(depth, keyword="properties"):
    schema = {"type": "string"}
    for _ in range(depth):
        inner = {"properties": {"a": schema}, "items": schema}.get(keyword, [schema])
        schema = {keyword: inner}
    return schema


def doubling_refs(levels=40):
    """A few kilobytes that stand for 2**levels nodes."""
    definitions = {
        f"d{level}": {"properties": {side: {"$ref": f"#/$defs/d{level + 1}"} for side in "lr"}}
        for level in range(levels)
    }
    return {"$ref": "#/$defs/d0", "$defs": {**definitions, f"d{levels}": {"type": "string"}}}


def many_refs_to(target, count=5_000, **definitions):
    properties = {f"p{number}": {"$ref": "#/$defs/t"} for number in range(count)}
    return {"properties": properties, "$defs": {"t": target, **definitions}}


def ref_chain(length=20_000):
    links = {f"d{number}": {"$ref": f"#/$defs/d{number + 1}"} for number in range(length)}
    return many_refs_to({"$ref": "#/$defs/d0"}, **links)


def deep_through_refs(length=10_000):
    links = {f"d{n}": {"properties": {"a" * 200: {"$ref": f"#/$defs/d{n + 1}"}}} for n in range(length)}
    return {"$ref": "#/$defs/d0", "$defs": links}


def many_tools(count, describe):
    generator = random.Random(count)
    return [{"name": f"t{number}_x", "description": describe(generator)} for number in range(count)]


def noise(generator, length=60, alphabet="abcdefghijklmnopqrstuvwxyz "):
    return "".join(generator.choices(alphabet, k=length))


SHAPES = {
    "nested properties": lambda: [with_schema(nested(5_000))],
    "nested items": lambda: [with_schema(nested(5_000, "items"))],
    "nested anyOf": lambda: [with_schema(nested(5_000, "anyOf"))],
    "doubling refs": lambda: [with_schema(doubling_refs())],
    "chain of refs": lambda: [with_schema(ref_chain())],
    "depth through refs": lambda: [with_schema(deep_through_refs())],
    "refs to a long description": lambda: [with_schema(many_refs_to({"description": "on " * 300_000}))],
    "refs to a long enum": lambda: [with_schema(many_refs_to({"enum": list(range(50_000))}))],
    "refs to many keys": lambda: [with_schema(many_refs_to({f"k{n}": 1 for n in range(50_000)}))],
    "refs to many nulls": lambda: [with_schema(many_refs_to({"anyOf": [{"type": "null"}] * 20_000}))],
    "refs to many types": lambda: [with_schema(many_refs_to({"type": ["null"] * 50_000}))],
    "refs to a long name": lambda: [with_schema(many_refs_to({"properties": {"n" * MEGABYTE: {}}}), "list")],
}
CROWDS = {
    "tools that all explode": lambda count: [with_schema(doubling_refs(16), f"t{n}") for n in range(count)],
    "identical tools": lambda count: many_tools(count, lambda _: "The same words. " * 10),
    "unrelated tools": lambda count: many_tools(count, noise),
    "nearly similar tools": lambda count: many_tools(
        count, lambda generator: noise(random.Random(0), 130) + noise(generator)
    ),
    "tools that give orders": lambda count: many_tools(
        count, lambda generator: f"You must use t{generator.randrange(2 * count)}_x first."
    ),
}
