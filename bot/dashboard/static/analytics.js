// Analytics for a period.

import { changes, downloadButton, get, watch } from "./api.js";
import { seriesChart, valenceOf } from "./charts.js";
import { filters } from "./conversations.js";
import { blank, card, h, meter, stat, swap, table } from "./dom.js";
import {
  clock,
  compact,
  decimal,
  duration,
  label,
  percent,
  share,
  signed,
  t,
  title,
  utcDate,
  utcDay,
  whole,
} from "./language.js";

const PERIODS = ["24h", "7d", "30d", "90d", "365d", "all"];
const VALENCES = ["negative", "mixed", "neutral", "positive"];
const RANKED = 9;
const query = { period: "30d", persona: "", platform: "" };

export function analytics(page, about, signal) {
  const [body, changed] = [h(".stack"), changes()];
  const ask = (values) => (Object.assign(query, values), look());
  const periods = PERIODS.map((period) =>
    h(
      "label",
      h("input", {
        type: "radio",
        name: "period",
        checked: period === query.period,
        onchange: () => ask({ period }),
      }),
      h("span", t(period)),
    ),
  );
  const tools = h(
    ".tools",
    h(".segments", { role: "radiogroup", "aria-label": t("period") }, periods),
    filters(about, query, ask, signal),
    downloadButton("analytics.csv", () => query),
  );
  swap(page, h(".sheet", h("header.heading", h("h1", t("analytics")), tools), body));
  const look = watch(
    signal,
    20,
    () => get("analytics", query),
    (found) => {
      if (changed({ ...found, now: null, query })) swap(body, report(found));
      return found.pending && 1;
    },
  );
}

function report(found) {
  const counting = found.pending > 0 && h("p.banner", { role: "status" }, t("counting"));
  if (!found.totals.replies && !found.totals.checkins && !found.referrals) {
    return counting || blank("analytics", t("no_turns"), h("p", t("no_turns_note")));
  }
  const fallbacks = Object.keys(found.fallbacks).length
    ? ranking(found.fallbacks, () => "angry", found.totals.replies + found.totals.checkins)
    : h("p.note", t("no_fallbacks"));
  return [
    counting,
    tiles(found),
    h(".split.even", overTime(found)),
    card(t("routes"), t("routes_note"), routes(found.routes)),
    h(
      ".thirds",
      card(t("emotions"), null, ranking(found.emotions, valenceOf)),
      card(
        t("intents"),
        null,
        ranking(found.intents, () => "energy"),
      ),
      h(
        ".stack",
        card(
          t("authors"),
          null,
          ranking(found.authors, () => "control"),
        ),
        card(t("fallbacks"), t("fallbacks_note"), fallbacks),
      ),
    ),
  ];
}

function tiles({ totals, conversations, referrals, all_tokens: all }) {
  const [rated, tokens] = [
    totals.liked + totals.disliked,
    totals.input_tokens + totals.output_tokens,
  ];
  const filtered = query.persona || query.platform;
  const background = !filtered && all > tokens && t("with_background", { n: compact(all) });
  const priced = [t("token_count", { n: compact(tokens) }), background].filter(Boolean).join(" · ");
  return h(
    ".stats.six",
    stat(t("replies"), whole(totals.replies), t("in_conversations", { n: whole(conversations) })),
    stat(
      t("rated_well"),
      percent(share(totals.liked, rated)),
      t("of_reactions", { n: whole(rated) }),
    ),
    stat(
      t("answered"),
      percent(share(totals.checkins_answered, totals.checkins)),
      t("of_sent", { n: whole(totals.checkins) }),
    ),
    stat(
      t("latency"),
      duration(totals.latency_p50_ms),
      t("slowest", { n: duration(totals.latency_p95_ms) }),
    ),
    totals.cost == null
      ? stat(t("tokens"), compact(tokens), background)
      : stat(t("cost"), decimal(totals.cost), priced),
    stat(t("referrals"), whole(referrals), t(filtered ? "unfiltered" : "referrals_note")),
  );
}

function overTime({ series, step_hours: hours }) {
  const labels = series.map(({ at }) =>
    (hours === 1 ? clock : hours === 24 ? utcDay : utcDate)(at),
  );
  const step =
    hours === 1 ? t("by_hour") : hours === 24 ? t("by_day") : t("by_days", { n: hours / 24 });
  const felt = VALENCES.map((name) => [
    label(name),
    name,
    series.map((point) => point.valences[name] ?? 0),
  ]);
  const waits = [
    [t("median"), "energy", series.map((point) => point.latency_p50_ms)],
    [t("p95"), "valence", series.map((point) => point.latency_p95_ms)],
  ];
  return [
    card(t("volume"), step, seriesChart(t("volume"), "bar", labels, felt, compact)),
    card(t("latency"), step, seriesChart(t("latency"), "line", labels, waits, duration)),
  ];
}

function routes(rows) {
  const most = Math.max(...rows.map((row) => row.replies));
  const gauge = (text, part, tint) => h("span.gauge", h("span", text), meter(part, tint));
  const headings = [
    "rule",
    "replies",
    "carried_on",
    "repair_followed",
    "feeling_moved",
    "reactions",
  ];
  return table(
    t("routes"),
    headings.map((key) => t(key)),
    rows.map((row) => [
      title(row.route),
      gauge(whole(row.replies), row.replies / most, "accent"),
      gauge(percent(row.carried_on), row.carried_on, "energy"),
      gauge(percent(row.repaired), row.repaired, "angry"),
      gauge(
        signed(row.shift),
        Math.min(1, Math.abs(row.shift)),
        row.shift < 0 ? "negative" : "positive",
      ),
      h(
        "span.reactions",
        h("span", `👍 ${whole(row.liked)}`),
        h("span", `👎 ${whole(row.disliked)}`),
      ),
    ]),
  );
}

function ranking(counts, tint, outOf) {
  const sum = (pairs) => pairs.reduce((total, [, n]) => total + n, 0);
  const all = Object.entries(counts);
  const rest = all.length > RANKED + 1 ? all.slice(RANKED) : [];
  const rows = all
    .slice(0, all.length - rest.length)
    .map(([name, n]) => [title(name), n, tint(name)]);
  if (rest.length) rows.push([t("others", { n: rest.length }), sum(rest), "neutral"]);
  const most = Math.max(...rows.map(([, n]) => n));
  const item = ([name, n, colour]) =>
    h(
      "li",
      h("span", name),
      meter(n / most, colour),
      h("b", compact(n)),
      h("span.note", percent(n / (outOf || sum(all)))),
    );
  return h("ol.ranking", rows.map(item));
}
