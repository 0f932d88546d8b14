"""What all answers share: their base, their JSON Schema, and how one is found in raw text.

Wrapping is forgiven: a code fence, prose, a `<think>` block, a byte order mark. Doubt is not: a
cut answer is never completed, and of two different answers neither is picked.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import PydanticCustomError, PydanticSerializationError, to_json

from reverdict.fsm.errors import InvalidAnswer
from reverdict.fsm.record import explain, to_utf8

MAX_ANSWER_BYTES = 1024 * 1024
_MAX_OBJECTS = 1000
_LANDMARK = re.compile(r'<think>|</think>|\{\s*(?:\}|"(?P<key>[^"\\]{0,80}))')
_SURROGATE = re.compile(r"[\ud800-\udfff]")

IDS = "x-ids"
"""Marks a schema's string as one of the ids of this kind that the call was assigned."""
ONE_FOR_EACH = "x-one-for-each"
"""Marks a schema's list as needing exactly one entry for each id of this kind."""


def _not_blank(text: str) -> str:
    if not text.strip():
        raise PydanticCustomError("blank", "must not be blank")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]
OptionalText = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
LOWER = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
UPPER = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)


class AnswerField(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)


class Answer(AnswerField):
    def check_ids(self, assigned: Mapping[str, Sequence[str]]) -> None:
        """Raise `InvalidAnswer` if an id is not one of those assigned."""

    def cited(self) -> Sequence[tuple[str, str]]:
        """Each `evidence` with its `quote`, for the engine to look up."""
        return ()


AnswerT = TypeVar("AnswerT", bound=Answer)


def check_picks(picked: Iterable[str], allowed: Sequence[str], *, all_needed: bool = False) -> None:
    left = dict.fromkeys(allowed)
    for pick in picked:
        if pick not in left:
            fault = "is given twice" if pick in allowed else "is not one of your ids"
            raise InvalidAnswer(f"{pick[:80]!r} {fault}; yours are: {_some(allowed)}")
        del left[pick]
    if all_needed and left:
        raise InvalidAnswer(f"each of your ids needs an entry; missing: {_some(list(left))}")


def _some(ids: Sequence[str]) -> str:
    return ", ".join(ids[:20]) + (", …" if len(ids) > 20 else "") or "none"


def read_answer(model: type[AnswerT], text: str) -> AnswerT:
    if len(to_utf8(text)) > MAX_ANSWER_BYTES:
        raise InvalidAnswer("the answer is over 1 MiB")
    objects = _objects(text, keys := set(model.model_fields))
    if not objects:
        raise InvalidAnswer("the answer holds no JSON object")
    candidates = [found for found in objects if found.keys() & keys]
    answers: list[AnswerT] = []
    error = None
    for found in candidates or objects[-1:]:
        try:
            answers.append(model.model_validate_json(_written(found)))
            error = None
        except ValidationError as caught:
            error = caught
    # An invalid object after a valid one may be the real answer, following an example.
    if error:
        raise InvalidAnswer(f"the answer does not fit its schema: {explain(error)}")
    if any(answer != answers[0] for answer in answers[1:]):
        raise InvalidAnswer("the text holds two different answers; give exactly one JSON object")
    return answers[0]


def _written(found: dict[str, Any]) -> str | bytes:
    try:
        return to_json(found)
    except (PydanticSerializationError, ValueError):  # a lone surrogate, or deep nesting
        return _SURROGATE.sub("\ufffd", json.dumps(found, ensure_ascii=False))


def _objects(text: str, keys: set[str]) -> list[dict[str, Any]]:
    """The outermost JSON objects that follow any thinking."""
    objects: list[dict[str, Any]] = []
    broken = None
    position = 0
    for _ in range(_MAX_OBJECTS):
        if not (mark := _LANDMARK.search(text, position)):
            if broken:
                raise InvalidAnswer(f"the answer's JSON is cut off or malformed: {broken}")
            return objects
        position = mark.end()
        if mark[0] == "<think>":
            if not text[: mark.start()].strip("\ufeff \t\r\n"):
                if (end := text.find("</think>", position)) < 0:
                    raise InvalidAnswer("the answer is cut off inside its <think> block")
                position = end
        elif mark[0] == "</think>":
            objects, broken = [], None
        else:
            try:
                found, position = _DECODER.raw_decode(text, mark.start())
                objects.append(found)
            except json.JSONDecodeError as error:
                position = max(position, error.pos)
                broken = str(error) if mark["key"] in keys else broken
            except (RecursionError, ValueError):
                raise InvalidAnswer("the answer's JSON is too deep or too large") from None
    raise InvalidAnswer("the text holds too many JSON objects; give exactly one")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise InvalidAnswer(f"the key {key[:80]!r} is given twice, with different values")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def schema_of(model: type[Answer]) -> dict[str, Any]:
    """In the subset that providers' strict modes take: no references, and every key required."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            target = definitions[node["$ref"].rpartition("/")[2]]
            node = {key: value for key, value in target.items() if key != "description"} | node
        node = {k: v for k, v in node.items() if k not in ("$ref", "title", "default")}
        if "items" in node:
            node["items"] = plain(node["items"])
        if "anyOf" in node:
            node["anyOf"] = [plain(option) for option in node["anyOf"]]
        if "properties" in node:
            properties = {name: plain(value) for name, value in node["properties"].items()}
            node |= {"properties": properties, "required": [*properties]}
            node["additionalProperties"] = False
        return node

    return plain(schema)


def with_ids(node: Mapping[str, Any], assigned: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """The schema for one call. An empty enum is no valid schema, so such a list must be empty."""
    filled = {key: value for key, value in node.items() if key not in (IDS, ONE_FOR_EACH)}
    if ONE_FOR_EACH in node:
        filled["minItems"] = filled["maxItems"] = len(assigned[node[ONE_FOR_EACH]])
    if ids := assigned.get(node.get(IDS, "")):
        filled["enum"] = list(ids)
    if "properties" in node:
        filled["properties"] = {k: with_ids(v, assigned) for k, v in node["properties"].items()}
    if "items" in node:
        filled["items"] = with_ids(node["items"], assigned)
        fields = [node["items"], *node["items"].get("properties", {}).values()]
        if any(IDS in field and not assigned.get(field[IDS]) for field in fields):
            filled["maxItems"] = 0
    return filled
