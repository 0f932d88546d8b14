from reverdict.review.parts.edits import Edit


def test_a_long_edit_is_shown_where_it_differs():
    rows = "".join(f"    {n}: {n},\n" for n in range(100))
    before, after = Edit(1, rows, rows.replace("70: 70", "70: 71"), ()).shown
    assert before.startswith("…") and "70: 70" in before and "70: 71" in after


def test_a_short_edit_is_shown_whole():
    text = "total = price * count + shipping_for(order,\n    {})"
    assert Edit(1, text.format("a"), text.format("b"), ()).shown == (
        "total = price * count + shipping_for(order, a)",
        "total = price * count + shipping_for(order, b)",
    )
