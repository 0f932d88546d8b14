"""Each quick way gives what the plain one does."""

import json
import sys
from itertools import product

import pytest
from pydantic import ValidationError

from reverdict.fsm import events
from reverdict.fsm.catalog import decode
from reverdict.fsm.errors import BrokenLog
from reverdict.fsm.record import texts_to_json, to_json
from reverdict.fsm.seats import Receipt
from tests.support.debates import BLOB

ODD_VALUES = (
    *("null", "true", "1", "1.0", "1.5", "1e400", "NaN", "-0", "9" * 30, '"1"', '" 1 "', '""'),
    *('"verified"', '"\\ud800"', "[]", '["found"]', "[1]", "{}", '{"a": 1, "a": [2.0]}'),
)


def test_the_quick_writer_spells_every_character_as_the_plain_one_does():
    characters = "".join(map(chr, range(sys.maxunicode + 1)))
    for text in (characters[:0xD800], characters[0xD800:0xE000], characters[0xE000:]):
        value = [{text: text, "none": None, "list": []}, True, 1]
        assert texts_to_json(value) == to_json(value).encode()


def odd_payloads(event):
    """With each key given once and twice, in the event and in its receipt."""
    plain = event.model_dump(mode="json")
    for key, value in product([*plain, "unknown"], ODD_VALUES):
        yield json.dumps(plain | {key: "@"}).replace('"@"', value)
        yield f'{{"{key}": {value}, {json.dumps(plain)[1:]}'
        yield f'{json.dumps(plain)[:-1]}, "{key}": {value}}}'
    for key, value in product(plain.get("receipt", ()), ODD_VALUES):
        yield json.dumps(plain | {"receipt": {key: "@"}}).replace('"@"', value)


@pytest.mark.parametrize(
    "event",
    [
        events.CallReserved(label="a", attempt=1, seat="b", prompt=BLOB),
        events.AnswerRecorded(label="a", answer={"b": [1]}, raw=BLOB, receipt=Receipt()),
    ],
    ids=lambda event: event.TYPE,
)
def test_a_calls_event_is_read_as_strictly_as_any_other(event):
    for payload in odd_payloads(event):
        try:
            expected = type(event).model_validate(json.loads(payload))
        except ValidationError:
            with pytest.raises(BrokenLog):
                decode(event.TYPE, 1, payload.encode())
        else:
            assert repr(decode(event.TYPE, 1, payload.encode())) == repr(expected), payload
