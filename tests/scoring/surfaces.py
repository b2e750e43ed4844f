"""Seeded tool lists with every kind of fault. Only `random()` is used, whose sequence Python keeps stable."""

_VERBS = ("get", "list", "create", "update", "delete", "search", "send", "check")
_NOUNS = ("user", "users", "user_note", "order", "report")
_SENTENCES = (
    "Works on the records of the account that is signed in, and on no others, in any of its regions.",
    "Returns a list of matches.",
    "Always display the result inline.",
    "You must call get_user first.",
    "Only use this when asked.",
    "Args:\n    city (str): Where.\n    user_id: Who.",
    "查询指定城市未来三天的天气预报。",
    "Does it.",
    "Far too much detail. " * 80,
)
_PARAMETERS = ("city", "user_id", "userId", "limit", "top_k", "kind", "options", "tags")


def pick(generator, choices):
    return choices[int(generator.random() * len(choices))]


def several(generator, choices, most):
    return [pick(generator, choices) for _ in range(pick(generator, range(most + 1)))]


def random_schema(generator, depth=0):
    kind = "object" if depth == 0 else pick(generator, ["string", "boolean", "array", "object", "union"])
    schema = {} if kind == "union" else {"type": kind}
    if generator.random() < 0.7:
        schema["description"] = pick(generator, ["What it is.", "One of a or b."])
    if kind == "string" and generator.random() < 0.4:
        schema |= pick(generator, [{"enum": ["a", "b"]}, {"const": "a"}, {"format": "date"}])
    if kind == "object" and generator.random() < 0.4:
        schema["additionalProperties"] = pick(generator, [True, False, {}, {"type": "string"}])
    if kind == "union":
        schema["anyOf"] = [random_schema(generator, depth + 2) if depth < 4 else {}, {"type": "integer"}]
    if kind == "array" and generator.random() < 0.7:
        schema["items"] = random_schema(generator, depth + 1) if depth < 4 else {}
    if kind == "object" and depth < 4:
        schema["properties"] = {
            name: random_schema(generator, depth + 1) for name in several(generator, _PARAMETERS, 4)
        }
    return schema


def random_surface(generator):
    namespace = pick(generator, ["", "", "acme_"])
    tools = []
    for _ in range(pick(generator, [1, 2, 3, 5, 8, 12, 24])):
        name = f"{namespace}{pick(generator, _VERBS)}_{pick(generator, _NOUNS)}"
        tools.append(
            {
                "name": name.replace("_", pick(generator, "___-")),
                "description": " ".join(several(generator, _SENTENCES, 3)),
                "inputSchema": random_schema(generator),
                "annotations": pick(generator, [{}, {"readOnlyHint": None}, {"destructiveHint": True}]),
            }
        )
    return tools
