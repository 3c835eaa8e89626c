"""Ranking: words and meaning together, with the turns around each message, its speaker and time.

Cheap passes over the whole index make a shortlist of bounded size, and only that is scored in full.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from core.features.memory.index import Index, signs
from core.features.memory.query import Query
from core.features.memory.terms import is_character
from core.language.dates.days import Days, in_year

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

SHORTLIST = 150  # from each of words, meaning and time
K1, B = 1.2, 0.3  # BM25. In chat a longer message says more, so length is barely held against it.
LONE_CHARACTER = 0.4

# How much of a neighbour's match counts, by its offset. An answer seldom repeats its question.
NEIGHBOURS = {-2: 0.5, -1: 0.5, 1: 0.4, 2: 0.4, -4: 0.3, -3: 0.3, 3: 0.3, 4: 0.3}
ANSWER = 0.8
SITTING = 0.3  # for words said anywhere in the same sitting

MEANING, MEANING_AROUND = 0.7, 0.4
SPEAKER, TIME, DATED, TELLS, SUBSTANCE = 0.15, 0.5, 0.15, 0.05, 0.15
RECENT = 0.02  # only settles near ties
TOLD_WITHIN_DAYS = 7  # things are often told some days after they happen


@dataclass(frozen=True)
class Hit:
    id: int
    score: float
    words: float  # the share of the query that its own words cover, by weight
    around: float  # the same, with its neighbours' help
    meaning: float | None  # cosine
    timely: bool


def search(
    index: Index,
    query: Query,
    vector: Floats | None = None,
    top: int = 10,
    *,
    before: int | None = None,
    without: Collection[int] = (),
    least: float = 0,
) -> list[Hit]:
    """The best entries, of those with an id under ``before`` and not in ``without``.

    With only words to go by, it gives up early if none could cover the share ``least`` of them.
    """
    size = index.size if before is None else int(index.ids.searchsorted(before))
    if not size:
        return []
    if vector is not None and index.vectors.shape[1] != len(vector):
        vector = None
    matches, whole = _matches(index, query)
    timely = _timely(index, query.days) if query.days else None
    at_best = sum(weight.max() for _, weight in matches) / whole
    if vector is None and timely is None and at_best <= least:
        return []
    rows = _shortlist(index, size, matches, vector, timely, max(SHORTLIST, 2 * top))
    rows = rows[~np.isin(index.ids[rows], list(without))] if without else rows
    if not len(rows):
        return []

    table = index.rows
    near, shares = _neighbours(index, rows)
    own, around, sitting = (np.zeros(len(rows), np.float32) for _ in range(3))
    sittings, weights = table["sitting"], np.zeros(index.size, np.float32)
    for found, weight in matches:
        weights[found] = weight
        own += weights[rows]
        around += np.maximum(weights[rows], (weights[near] * shares).max(axis=0, initial=0))
        weights[found] = 0
        there = np.zeros(sittings[-1] + 1, np.bool_)
        there[sittings[found]] = True
        sitting += there[sittings[rows]] * weight.mean()
    own, around, sitting = own / whole, around / whole, sitting / whole
    score = (around + SITTING * sitting) / max(float(around.max()), 0.5) ** 0.5
    score += _priors(index, query, rows)
    if timely is not None:
        score += TIME * timely[rows]
    cosine = None
    if vector is not None:
        cosine, beside = _meaning(index, vector, rows, near, shares)
        score += MEANING * cosine + MEANING_AROUND * beside
    return [
        Hit(
            int(index.ids[rows[at]]),
            float(score[at]),
            float(own[at]),
            float(around[at]),
            float(cosine[at]) if cosine is not None and table["encoded"][rows[at]] else None,
            timely is not None and bool(timely[rows[at]] >= 1),
        )
        for at in np.argsort(-score, kind="stable")[:top]
    ]


def _matches(index: Index, query: Query) -> tuple[list[tuple[Rows, Floats]], float]:
    """Each term's rows and BM25 weights, and what a text that had every term would score."""
    matches, whole = [], 0.0
    lengths, usual = index.rows["length"], max(index.words / index.size, 1)
    for term in query.terms:
        rows, counts = index.postings.find(term)
        # As if there were some more texts, since a handful says little about what is rare.
        rarity = np.log((index.size + 20) / (max(len(rows), 1) + 0.5))
        rarity *= LONE_CHARACTER if is_character(term) else 1
        whole += rarity if len(rows) else rarity / 2
        if len(rows):
            damping = K1 * (1 - B + B * lengths[rows] / usual)
            matches.append((rows, (rarity * (K1 + 1) * counts / (counts + damping)).astype("f4")))
    return matches, float(whole) or 1.0


def _timely(index: Index, span: Days) -> Floats:
    said, first, last = (index.rows[name] for name in ("day", "first", "last"))
    spans = [span]
    if span.any_year:
        newest = date.fromordinal(said.max()).year
        spans += [in_year(span, year) for year in range(max(newest - 5, 2), min(newest, 9998) + 1)]
    fit = np.zeros(index.size, np.float32)
    for each in spans:
        start, end = each.first.toordinal(), each.last.toordinal()
        fit[(said > end) & (said <= end + TOLD_WITHIN_DAYS) & (fit == 0)] = 0.6
        fit[(said >= start) & (said <= end)] = 1
        fit[(first <= end) & (last >= start) & (last - first <= end - start + 31)] = 1.2
    return fit


def _shortlist(
    index: Index,
    size: int,
    matches: list[tuple[Rows, Floats]],
    vector: Floats | None,
    timely: Floats | None,
    each: int,
) -> Rows:
    if size <= 4 * each:
        return np.arange(size)
    words = np.zeros(index.size, np.float32)
    for rows, weight in matches:
        words[rows] += weight
    lists = [_best(words[:size], each)]
    if timely is not None:
        substance = np.minimum(index.rows["length"], 50) / np.float32(50)
        lists.append(_best((timely * (words + substance))[:size], each))
    if vector is not None:
        differing = np.zeros(size, np.int16)
        for plane, bits in zip(index.signs, signs(vector[None])[0], strict=True):
            differing += np.bitwise_count(plane[:size] ^ bits)
        lists.append(_best(len(vector) - differing, each))
    found = np.concatenate(lists)
    beside = np.concatenate([rows[: each // 3] for rows in lists])
    found = np.concatenate([found, beside - 1, beside + 1, beside + 2])
    return np.unique(found.clip(0, size - 1))


def _best(scores: NDArray[np.float32] | NDArray[np.int16], count: int) -> Rows:
    """Best first, and of equals the newest."""
    rows = np.flatnonzero(scores > 0)
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(scores[rows], kind="stable")[::-1][:count]]


def _neighbours(index: Index, rows: Rows) -> tuple[Rows, Floats]:
    """For each offset, each row's neighbour and the share of its match that counts."""
    table = index.rows
    wanted = rows + np.array(list(NEIGHBOURS))[:, None]
    near = wanted.clip(0, index.size - 1)
    shares = np.array(list(NEIGHBOURS.values()), np.float32)[:, None].repeat(len(rows), axis=1)
    shares[1, table["asks"][near[1]]] = ANSWER
    return near, shares * ((near == wanted) & (table["sitting"][near] == table["sitting"][rows]))


def _meaning(
    index: Index, vector: Floats, rows: Rows, near: Rows, shares: Floats
) -> tuple[Floats, Floats]:
    needed, places = np.unique(np.concatenate([rows[None], near[:3]]), return_inverse=True)
    vectors = index.vectors[needed].astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    cosines = np.einsum("ij,j->i", vectors, vector) / np.maximum(lengths, 1)
    encoded = lengths > 0
    if encoded.any():  # What is still waiting for its vector is taken to be fairly close.
        cosines[~encoded & (index.rows["length"][needed] > 0)] = np.quantile(cosines[encoded], 0.8)
    found = cosines[places.reshape(4, -1)]
    return found[0], np.maximum(found[0], found[1:] * shares[:3] / ANSWER).max(axis=0)


def _priors(index: Index, query: Query, rows: Rows) -> Floats:
    table = index.rows[rows]
    prior = SUBSTANCE * np.minimum(table["length"], 20) / 20 + TELLS * table["tells"]
    prior += RECENT * rows / index.size
    if query.speakers:
        named = [at for at, name in enumerate(index.speakers) if name in query.speakers]
        prior += SPEAKER * np.isin(table["speaker"], named)
    elif query.role:
        prior += SPEAKER * (table["person"] == (query.role == "person"))
    if query.wants_time:
        prior += DATED * (table["first"] > 0)
    return np.asarray(prior, np.float32)
