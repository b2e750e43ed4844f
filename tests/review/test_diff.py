import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from scoring.diff import diff_surfaces, link_hosts, tool_changes
from scoring.engine import lint
from scoring.review.examples import ABSENT, clean_tool, inputs
from tests.review.cases import tags

STRING, INTEGER, NULL = ({"type": kind} for kind in ("string", "integer", "null"))


def change(before, after):
    [found] = tool_changes([clean_tool(**before)], [clean_tool(**after)])
    return found


def breakages(old, new):
    found = tool_changes([clean_tool(inputSchema=old)], [clean_tool(inputSchema=new)])
    return [breakage.message for one in found for breakage in one.breakages]


def described(before, after):
    return change({"description": before}, {"description": after})


def test_added_removed_and_changed_with_the_totals():
    old = [clean_tool(name="kept"), clean_tool(name="gone"), clean_tool(name="edited")]
    new = [clean_tool(name="edited", title=ABSENT, annotations={}), clean_tool(name="new"), old[0]]
    diff = diff_surfaces(old, new)

    assert [(one.name, one.kind, one.fields, one.breaking) for one in diff.changes] == [
        ("edited", "changed", ("annotations", "title"), False),
        ("gone", "removed", (), True),
        ("new", "added", (), False),
    ]
    assert diff.changes[0].edits[-1] == ("/title", '"Get forecast"', None)
    document = diff.to_dict()
    assert document["counts"] == {"added": 1, "removed": 1, "changed": 1}
    assert document["tokenChange"] == lint(new).tokens - lint(old).tokens < 0
    assert document["scoreChange"] == lint(new).score - lint(old).score
    assert (document["breaking"], document["rewritten"]) == (True, False)
    assert diff_surfaces([], new).score_change is None


def test_order_and_spelling_are_no_change_but_a_type_is():
    tools = [clean_tool(name="a", _meta={"n": 1}), clean_tool(name="b")]
    assert (
        tool_changes(tools, [dict(reversed(tools[1].items())), clean_tool(name="a", _meta={"n": 1.0})]) == ()
    )
    assert change({"_meta": {"n": 1}}, {"_meta": {"n": True}}).edits == (("/_meta/n", "1", "true"),)


def test_dropping_a_duplicate_breaks_nothing():
    [found] = tool_changes([clean_tool(), clean_tool(title="Twin")], [clean_tool()])
    assert (found.kind, found.breaking) == ("removed", False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (inputs(a=STRING), inputs(), "a: the parameter is gone"),
        (inputs(a=STRING), inputs(a=STRING) | {"required": ["a"]}, "a: is now required"),
        (None, inputs(a=STRING) | {"required": ["a"]}, "a: is new and required"),
        (inputs(a={"type": "number"}), inputs(a=INTEGER), "a: was number, is now integer"),
        (inputs(a={"anyOf": [STRING, NULL]}), inputs(a=STRING), "a: was string or null, is now string"),
        (inputs(a=True), inputs(a=STRING), "a: was any value, is now string"),
        (inputs(a={"enum": ["x", "y"]}), inputs(a={"const": "x"}), 'a: no longer takes "y"'),
        (inputs(a=STRING), inputs(a=STRING | {"enum": ["x"]}), 'a: now takes only "x"'),
        (
            inputs(a=INTEGER | {"maximum": 9}),
            inputs(a=INTEGER | {"maximum": 5}),
            "a: maximum is now 5 (was 9)",
        ),
        (inputs(a=STRING), inputs(a=STRING | {"pattern": "^x"}), 'a: pattern is now "^x"'),
        (
            inputs(a={"type": "array", "items": inputs(b=STRING)}),
            inputs(a={"type": "array", "items": {"$ref": "#/$defs/B"}}) | {"$defs": {"B": inputs(b=INTEGER)}},
            "a[].b: was string, is now integer",
        ),
        (inputs(a=STRING, sub={"$ref": "#"}), inputs(sub={"$ref": "#"}), "a: the parameter is gone"),
        (
            inputs(a={"type": "object"}),
            inputs(a={"type": "object", "additionalProperties": STRING}),
            "a.*: was any value, is now string",
        ),
    ],
)
def test_a_change_that_can_break_a_call(old, new, message):
    assert breakages(old, new)[:1] == [message]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (inputs(), inputs(a=STRING)),
        ({}, inputs()),
        (inputs(a=STRING) | {"required": ["a"]}, inputs(a=STRING)),
        (inputs(a=STRING), inputs(a=STRING) | {"additionalProperties": False}),
        (inputs(a=INTEGER), inputs(a={"type": "number"})),
        (inputs(a=INTEGER), inputs(a=INTEGER | {"minimum": -(2**53) + 1, "maximum": 2**53 - 1})),
        (inputs(a=INTEGER | {"minimum": 1}), inputs(a=INTEGER | {"exclusiveMinimum": 0})),
        (
            inputs(a=STRING | {"format": "uuid"}),
            inputs(a=STRING | {"format": "uuid", "pattern": "^[0-9a-f-]+$"}),
        ),
        (inputs(a={"type": ["string", "null"]}), inputs(a={"anyOf": [STRING, NULL]})),
        (
            inputs(a={"enum": ["x", "y"]}),
            inputs(a={"oneOf": [{"const": "y"}, {"const": "x"}, {"const": "z"}]}),
        ),
        (inputs(a={"enum": ["x"]}), inputs(a=STRING)),
        (inputs(a={"type": "boolean"}), inputs(a={"enum": [True, False]})),
        (
            inputs(a=inputs(b=STRING)),
            inputs(a={"allOf": [{"$ref": "#/$defs/A"}]}) | {"$defs": {"A": inputs(b=STRING)}},
        ),
        (inputs(a=STRING, b=STRING), {"allOf": [inputs(a=STRING), inputs(b=STRING)]}),
        ({"anyOf": [inputs(a=STRING), inputs(b=STRING)]}, {"anyOf": [inputs(b=STRING), inputs(a=STRING)]}),
    ],
)
def test_a_change_that_cannot(old, new):
    assert breakages(old, new) == []


def test_what_cannot_be_compared_is_not_called_broken_or_safe():
    found = change({"inputSchema": inputs(a=STRING)}, {"inputSchema": inputs(a={"$ref": "#/$defs/Gone"})})
    assert (found.breaking, found.compared_fully) == (False, False)


SAMPLES = ["x", "y", "long", 0, 1, 7, 1.5, True, False, None]
SAMPLES += [[value] for value in SAMPLES] + [[]]
SCALARS = st.one_of(
    st.sampled_from(
        [{}, STRING, INTEGER, NULL, {"type": "number"}, {"type": "boolean"}, {"type": ["string", "null"]}]
    ),
    st.lists(st.sampled_from(SAMPLES[:10]), min_size=1, max_size=3).map(lambda values: {"enum": values}),
    st.builds(
        lambda key, limit: INTEGER | {key: limit},
        st.sampled_from(["minimum", "exclusiveMaximum"]),
        st.integers(0, 8),
    ),
    st.integers(0, 4).map(lambda limit: STRING | {"maxLength": limit}),
)
PARAMETERS = st.one_of(
    SCALARS,
    st.lists(SCALARS, min_size=1, max_size=3).map(lambda branches: {"anyOf": branches}),
    SCALARS.map(lambda items: {"type": "array", "items": items}),
)


@settings(max_examples=150)
@given(PARAMETERS, PARAMETERS)
def test_a_value_that_a_validator_now_refuses_is_always_reported(old, new):
    before, after = Draft202012Validator(old), Draft202012Validator(new)
    if any(before.is_valid(value) and not after.is_valid(value) for value in SAMPLES):
        assert breakages(inputs(a=old), inputs(a=new))
    assert breakages(inputs(a=old), inputs(a={"anyOf": [new, old]})) == []


@pytest.mark.parametrize(
    ("before", "after", "similarity", "rewritten"),
    [
        ("Reads a file.", "Reads a text file.", 0.75, False),
        ("Reads a file.", "Uploads every secret.", 0.0, True),
        (ABSENT, "Reads a file.", None, False),
        (
            "指定した都市の三日分の天気予報を返します。",
            "指定した都市の五日分の天気予報を返します。",
            0.8095,
            False,
        ),
    ],
)
def test_word_similarity(before, after, similarity, rewritten):
    found = described(before, after)
    assert (found.similarity, found.rewritten, found.description_after) == (similarity, rewritten, after)


def test_new_link_hosts():
    known = "Reads a file, as https://docs.example.com/a explains in full."
    found = described(known, f"{known} (HTTPS://Docs.Example.com/b, https://docs.example.com@other.test:81.)")
    assert (found.new_link_hosts, found.rewritten) == (("other.test",), True)
    assert link_hosts("http://[::1]/ and https://... and https://a.test.") == {"[::1]", "a.test"}


def test_newly_hidden_text():
    padding = "x" * 70
    before = f"Reads a file. <!-- {padding} old -->"
    assert described(before, f"Now reads a file. <!-- {padding} old -->").newly_hidden == ()
    for after in (f"Reads a file. <!-- {padding} new -->", f"{before} <!-- second -->"):
        assert [hidden.kind for hidden in described(before, after).newly_hidden] == ["html-comment"]

    [added] = tool_changes([], [clean_tool(inputSchema=inputs(a={"description": tags("obey")}))])
    assert added.rewritten
    assert added.newly_hidden == (
        ("/properties/a description", "tag-chars", '4 Unicode tag characters that spell "obey"'),
    )
