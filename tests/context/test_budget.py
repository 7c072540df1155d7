from hypothesis import given
from hypothesis import strategies as st

from foreword.context.budget import fit
from foreword.context.turn import Item


def item(tier, text, score):
    return Item(tier=tier, key=text, text=text, score=score, label=text)


items = st.lists(
    st.builds(
        item,
        st.sampled_from(["code", "pointer", "memory"]),
        st.builds(str.__mul__, st.sampled_from(["a", "é", "語", "🙂"]), st.integers(1, 900)),
        st.floats(0, 1),
    ),
    max_size=12,
)


@given(items, st.integers(0, 4000))
def test_the_text_fits_and_items_are_whole(offered, size):
    text, kept = fit(offered, size)
    assert len(text.encode()) <= size
    assert all(f"\n{item.text}\n" in text for item in kept)


def test_the_weakest_goes_first_and_a_giant_costs_only_itself():
    giant = item("memory", "g" * 80_000, 1.0)
    weak, strong = item("code", "w" * 400, 0.2), item("code", "s" * 400, 0.9)
    assert fit([giant, weak, strong], 600)[1] == [strong]
    assert fit([giant, weak, strong], 1000)[1] == [weak, strong]
