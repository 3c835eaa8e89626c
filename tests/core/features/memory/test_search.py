import tracemalloc
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.features.memory.current_facts import Known
from core.features.memory.facts import Claim
from core.features.memory.index import Index, IndexEntry, pack
from core.features.memory.index_cache import IndexCache
from core.features.memory.postings import Postings
from core.features.memory.query import parse
from core.features.memory.ranking import search
from core.features.memory.terms import spellings, terms
from core.language.dates.days import days
from core.language.text import fold
from tests.support.encoder import real_encoder

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)  # a Wednesday


def index_of(*lines):
    """Each line is its text, days ago, and optionally its speaker."""
    index = Index()
    index.add(
        [
            IndexEntry(n, text, NOW - timedelta(ago), "person", *speaker)
            for n, (text, ago, *speaker) in enumerate(lines)
        ]
    )
    return index


def best(index, question, vector=None):
    return search(index, parse(question, NOW.date(), index.speakers), vector)[0].id


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("last week", "2027-03-01", "2027-03-07"),
        ("in May", "2026-05-01", "2026-05-31"),
        ("on the 3rd of June, 2025", "2025-06-03", "2025-06-03"),
        ("Oct 9", "2026-10-09", "2026-10-09"),
        ("two days ago", "2027-03-08", "2027-03-08"),
        ("last Wednesday", "2027-03-03", "2027-03-03"),
        ("上个月", "2027-02-01", "2027-02-28"),
        ("上週末", "2027-03-06", "2027-03-07"),
        ("去年十二月二十五号", "2026-12-25", "2026-12-25"),
        ("三个月前", "2026-12-01", "2026-12-31"),
    ],
)
def test_times(text, first, last):
    assert days(text, NOW.date())[:2] == (date.fromisoformat(first), date.fromisoformat(last))


@pytest.mark.parametrize("text", ["I may go", "we march on", "31 February", "我有三个月饼"])
def test_not_times(text):
    assert days(text, NOW.date()) is None


def test_words_match_across_their_forms_and_scripts():
    index = index_of(("bought two paintings", 9), ("我周末喜欢去爬山", 8), ("山上的猫", 7))
    assert best(index, "what painting did I buy?") == 0
    assert best(index, "還記得爬山的事嗎") == 1
    assert best(index, "猫") == 2


def test_an_answer_is_found_by_the_words_of_its_question():
    index = index_of(
        ("Lovely weather for the garden", 9),
        ("Which instrument did you pick?", 5),
        ("The oboe, in the end", 5),
        ("Soup for dinner again", 2),
    )
    hits = search(index, parse("what instrument?", NOW.date()))
    assert {hit.id for hit in hits[:2]} == {1, 2}


def test_a_thought_that_is_spread_over_a_run_is_found_as_a_whole():
    run = [
        "so my sister rang",
        "finally",
        "after weeks",
        "guess what",
        "lol",
        "she's in Lisbon now",
    ]
    index = index_of(
        *((f"Soup number {n}", 30, "Ana") for n in range(600)),
        *((text, 9, "Ana") for text in run),
        ("Lovely weather in Porto", 2, "Ana"),
    )
    hits = {hit.id: hit for hit in search(index, parse("where is my sister?", NOW.date()))}
    assert hits[605].around > 0.5 and hits[605].run == (600, 601, 602, 603, 604)
    assert 606 not in hits or not hits[606].around


def test_news_comes_before_its_echo():
    index = index_of(("Adopted a greyhound", 9), ("Adopted a greyhound", 5), ("Soup again", 1))
    assert best(index, "greyhound?") == 0


@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=4), max_size=20), st.integers(0, 20))
def test_fresh_words_are_those_that_the_rows_just_before_lack(documents, settled_at):
    postings = Postings()
    for row, words in enumerate(documents):
        postings.add(row, words)
        lately = {word for each in documents[max(row - 3, 0) : row] for word in each}
        assert list(postings.fresh(row, 3)) == [row] * len(set(words) - lately)
        if row == settled_at:
            postings.add(row, map(str, range(300)))
            postings.settle()


def test_time_and_speaker_tell_like_messages_apart():
    index = index_of(
        ("Went swimming", 300, "Ana"),
        ("Went swimming", 25, "Ana"),
        ("Went swimming", 6, "Bo Li"),
        ("Went swimming", 0, "Ana"),
    )
    assert best(index, "did I go swimming in May?") == 0
    assert best(index, "上个月 swimming 了吗") == 1
    assert best(index, "When did Bo go swimming?") == 2


def test_a_message_is_found_by_the_day_that_it_is_about():
    index = index_of(("Ran a race three weeks ago", 0), ("Ran a race", 1))
    assert best(index, "which race was on 17 February?") == 0


@pytest.mark.real_model
def test_meaning_finds_what_words_cannot_even_among_thousands():
    encoder = real_encoder()
    filler = ["The bus was late again", "Soup for dinner", "My phone needs charging"]
    texts = [filler[n % 3] for n in range(3000)]
    texts[700] = "The physician says my ankle is fractured"
    index = index_of(*((text, 3000 - n) for n, text in enumerate(texts)))
    index.add_vectors([(n, pack(each.vector)) for n, each in enumerate(encoder.encode(texts))])
    for question in ("did I break a bone?", "我的脚骨折了吗"):
        assert best(index, question, encoder.encode([question])[0].vector) == 700


@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=6), min_size=1, max_size=20))
def test_postings_agree_with_counting_before_and_after_they_are_sorted(documents):
    postings = Postings()
    for row, words in enumerate(documents):
        postings.add(row, words)
        if row == len(documents) // 2:
            postings.add(row, map(str, range(9000)))
            postings.settle()
    for word in "abcdef":
        expected = {row: words.count(word) for row, words in enumerate(documents) if word in words}
        assert dict(zip(*postings.find(word), strict=True)) == expected


@pytest.mark.parametrize("text", ["studying", "baking", "Mum's puppies", "bought", "爬山", "dying"])
def test_every_term_can_be_seen_by_its_spelling(text):
    for term in terms(text):
        assert any(spelling in fold(text) for spelling in spellings(term))


def test_the_cache_keeps_to_its_budget_and_spares_what_was_used_last():
    cache = IndexCache(small=100_000)
    first = cache.take(0, 0, group=False)
    second = cache.take(1, 0, group=False)
    for which in range(2, 500):
        cache.take(which, 0, group=False)
        assert cache.take(0, 0, group=False) is first
    assert cache.nbytes <= 100_000
    assert cache.take(1, 0, group=False) is not second
    assert cache.take(0, 1, group=False) is not first  # after an erasure


@pytest.mark.parametrize(("kind", "slots"), [("detail", 200), ("detail", 1), ("opinion", 200)])
def test_a_memory_weighs_about_what_it_says(kind, slots):
    def claim(n):
        said = f"I really like thing number {n} in the early morning"
        return Claim(kind=kind, slot=f"like:{n % slots}", value=f"{n}", text=said, words=f"{said}!")

    claim(0)  # The first builds its validator.
    tracemalloc.start()
    memory = IndexCache().take(0, 0, group=False)
    for n in range(200):
        memory.known.add(Known(n, Claim(**claim(n).model_dump()), NOW + timedelta(n)))
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.9 * taken < memory.nbytes < 1.5 * taken
