// The charts. Each is a canvas with a description, and its figures are on the page or in the CSV.

import { h } from "./dom.js";
import { clock, day, decimal, label, moment, t, title } from "./language.js";

export const AXES = ["valence", "energy", "control"];
export const EVENTS = {
  praise: "✨",
  argument: "💢",
  apology: "🕊️",
  intimate: "💗",
  rival: "👀",
  gift: "🎁",
  neglect: "🍂",
  solved: "💡",
  proved_wrong: "🙃",
  good_news: "🎉",
  rapport: "🎶",
  frustrated: "😮‍💨",
};
const POSITIVE = new Set(["happy", "affectionate", "playful"]);
const HOUR = 3_600_000;
const AXIS_WIDTH = 34;

export const valenceOf = (emotion) =>
  emotion === "neutral" ? "neutral" : POSITIVE.has(emotion) ? "positive" : "negative";

/** No emotion is read in a crisis or an emergency, so this is shown in its place. */
export const alertOf = (record) =>
  record?.safety?.level === "crisis" && (record.safety.emergency ? "emergency" : "crisis");

/** A canvas can't use CSS variables, so they are resolved through an element. */
function colour(name, alpha = 1) {
  const probe = document.body.appendChild(h("span", { hidden: true }));
  probe.style.color = `var(--${name})`;
  const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g);
  probe.remove();
  return `rgba(${red}, ${green}, ${blue}, ${alpha})`;
}

function chart(description, height, configure, onclick) {
  const canvas = h("canvas", { role: "img", "aria-label": description });
  canvas.onclick = onclick;
  canvas.draw = () => {
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.font.size = 11;
    Chart.defaults.color = colour("muted");
    Chart.defaults.borderColor = colour("line", 0.7);
    Chart.defaults.animation = false;
    Chart.defaults.maintainAspectRatio = false;
    Chart.defaults.plugins.legend.display = false;
    Object.assign(Chart.defaults.plugins.tooltip, { padding: 10, boxPadding: 4, cornerRadius: 8 });
    if (canvas.isConnected && !Chart.getChart(canvas)) new Chart(canvas, configure());
  };
  return h(".chart", { vars: { height: `${height}px` } }, canvas);
}

export const key = (shape, tint, text) =>
  h("span.key", h(`i.${shape}`, { vars: { tint: `var(--${tint})` } }), text);

const line = (tint, data, more) => ({
  type: "line",
  data,
  borderColor: colour(tint),
  backgroundColor: colour(tint),
  borderWidth: 2,
  pointRadius: 0,
  pointHoverRadius: 4,
  cubicInterpolationMode: "monotone",
  ...more,
});

/** Places turns along an axis on which a silence takes room, but only a little. */
function layOut(turns, now) {
  let [x, last] = [0, null];
  const place = (at) => {
    const hours = last === null ? 0 : Math.max(0, new Date(at) - last) / HOUR;
    const opens = last === null || hours > 1;
    [x, last] = [x + 1 + Math.min(2.5, Math.log2(1 + hours) / 2), new Date(at)];
    return { x, at, opens };
  };
  const places = turns.map((turn) => ({ ...place(turn.at), turn }));
  return { places, end: place(now).x };
}

function timeAxis({ places, end }) {
  const openings = places.filter((place) => place.opens);
  const oneDay = day(places[0].at) === day(places.at(-1).at);
  const text = (x) => (oneDay ? clock : day)(openings.find((place) => place.x === x).at);
  return {
    type: "linear",
    min: 0,
    max: end,
    offset: false,
    grid: { display: false, offset: false },
    border: { display: false },
    afterBuildTicks(axis) {
      const room = (end * 70) / axis.chart.width;
      axis.ticks = [];
      for (const { x } of openings) {
        const last = axis.ticks.at(-1)?.value;
        const fits = x - last >= room && end - x >= room * 0.7;
        if (!last || (fits && text(x) !== text(last))) axis.ticks.push({ value: x });
      }
    },
    ticks: { callback: text, maxRotation: 0, autoSkip: false, align: "start" },
    afterFit: (axis) => Object.assign(axis, { paddingLeft: 0, paddingRight: 0 }),
  };
}

const valueAxis = (min, max, stepSize) => ({
  min,
  max,
  border: { display: false },
  grid: { drawTicks: false },
  ticks: { stepSize, padding: 6 },
  afterFit: (axis) => (axis.width = AXIS_WIDTH),
});

/** A click anywhere on a chart picks the turn that is nearest along its time axis. */
const picking =
  ({ places }, pick) =>
  ({ target, offsetX }) => {
    const x = Chart.getChart(target).scales.x.getValueForPixel(offsetX);
    pick(places.reduce((a, b) => (Math.abs(b.x - x) < Math.abs(a.x - x) ? b : a)).turn);
  };

function pointing(describe) {
  return {
    interaction: { mode: "nearest", axis: "x", intersect: false },
    plugins: {
      tooltip: {
        callbacks: {
          title: ([item]) => (item.raw.at ? moment(item.raw.at) : t("now")),
          ...describe,
        },
      },
    },
  };
}

/** Behind the lines: a band for the state, a dashed line for each check-in, a sign for each event. */
function marks({ places, end }, points) {
  return {
    id: "marks",
    beforeDatasetsDraw({ ctx, chartArea: area, scales: { x } }) {
      const at = (value) => x.getPixelForValue(value);
      const turns = points.filter((p, n) => !n || p.mood.state !== points[n - 1].mood.state);
      ctx.save();
      turns.forEach(({ x: from, mood }, n) => {
        const [left, right] = [
          at(n ? from - 0.5 : 0),
          at(turns[n + 1] ? turns[n + 1].x - 0.5 : end),
        ];
        ctx.fillStyle = colour(mood.state, mood.state === "calm" ? 0 : 0.09);
        ctx.fillRect(left, area.top, right - left, area.height);
        ctx.fillStyle = colour(mood.state, mood.state === "calm" ? 0.35 : 1);
        ctx.beginPath();
        ctx.roundRect(left + 0.5, area.top - 7, Math.max(1, right - left - 1), 5, 2.5);
        ctx.fill();
      });
      Object.assign(ctx, {
        textAlign: "center",
        font: "13px sans-serif",
        fillStyle: colour("ink"),
      });
      ctx.strokeStyle = colour("muted", 0.8);
      ctx.setLineDash([3, 4]);
      let signed = -Infinity;
      for (const { x: value, turn } of places) {
        if (turn.kind === "checkin") {
          ctx.beginPath();
          ctx.moveTo(at(value), area.top);
          ctx.lineTo(at(value), area.bottom);
          ctx.stroke();
        }
        if (EVENTS[turn.record.event] && at(value) - signed > 12) {
          ctx.fillText(EVENTS[turn.record.event], (signed = at(value)), area.top - 14);
        }
      }
      ctx.restore();
    },
  };
}

export function moodChart(description, turns, mood, now, pick) {
  const layout = layOut(turns, now);
  const points = layout.places.flatMap(({ x, at, opens, turn }) => [
    ...(opens ? [{ x: x - 0.9, at, mood: turn.record.mood_before }] : []),
    { x, at, turn, mood: turn.record.mood },
  ]);
  points.push({ x: layout.end, mood });
  const footer = ([{ raw }]) =>
    [title(raw.mood.state), EVENTS[raw.turn?.record.event] && label(raw.turn.record.event)]
      .filter(Boolean)
      .join(" · ");
  const configure = () => ({
    data: {
      datasets: AXES.map((axis) =>
        line(
          axis,
          points.map((point) => ({ ...point, y: point.mood[axis] })),
          { clip: 4 },
        ),
      ),
    },
    options: {
      layout: { padding: { top: 24, right: 4 } },
      scales: { x: timeAxis(layout), y: valueAxis(0, 1, 0.5) },
      ...pointing({
        label: (item) => `${title(AXES[item.datasetIndex])} ${decimal(item.raw.y)}`,
        footer,
      }),
    },
    plugins: [marks(layout, points)],
  });
  const seen = (values) => [...new Set(values)];
  const legend = h(
    ".legend",
    h(
      "span",
      AXES.map((axis) => key("stroke", axis, label(axis))),
    ),
    h(
      "span",
      seen(points.map((p) => p.mood.state)).map((state) => key("swatch", state, label(state))),
    ),
    h(
      "span",
      turns.some((turn) => turn.kind === "checkin") && key("dashes", "muted", label("checkin")),
      seen(turns.map((turn) => turn.record.event))
        .filter((event) => EVENTS[event])
        .map((event) => h("span.key", `${EVENTS[event]} ${label(event)}`)),
    ),
  );
  return [chart(description, 216, configure, picking(layout, pick)), legend];
}

export function arcChart(turns, now, pick) {
  const layout = layOut(turns, now);
  const height = ({ primary, intensity }) =>
    (valenceOf(primary) === "negative" ? -1 : 1) * intensity;
  const read = layout.places.flatMap((place) => {
    const { record, feeling } = place.turn;
    const grave = alertOf(record);
    if (grave) return { ...place, y: -1, felt: { primary: grave, valence: "angry" } };
    return record.emotion ? { ...place, y: feeling, felt: record.emotion } : [];
  });
  const arc = layout.places.flatMap(({ x, at, opens, turn }) => [
    ...(opens ? [{ x: x - 0.9, at, y: 0, felt: { primary: "neutral", intensity: 0 } }] : []),
    { x, at, turn, y: height(turn.arc), felt: turn.arc },
  ]);
  const configure = () => ({
    data: {
      datasets: [
        line("muted", arc, { borderWidth: 1.25 }),
        {
          type: "bar",
          data: read,
          backgroundColor: read.map(({ felt }) => colour(felt.valence, 0.9)),
          borderRadius: 3,
          minBarLength: 3,
          maxBarThickness: 12,
        },
      ],
    },
    options: {
      layout: { padding: { right: 4 } },
      scales: { x: timeAxis(layout), y: valueAxis(-1, 1, 1) },
      ...pointing({
        label: ({ raw }) => `${title(raw.felt.primary)} ${decimal(raw.felt.intensity)}`,
      }),
    },
  });
  return chart(t("arc"), 128, configure, picking(layout, pick));
}

/** `series` are [name, tint, values], drawn as stacked bars or as lines. */
export function seriesChart(description, type, labels, series, format) {
  const stacked = type === "bar";
  const bar = (tint, data) => ({
    data,
    backgroundColor: colour(tint),
    borderRadius: 2,
    maxBarThickness: 28,
  });
  const dots = { spanGaps: true, pointRadius: labels.length > 40 ? 1 : 2 };
  const drawn = chart(description, 210, () => ({
    type,
    data: {
      labels,
      datasets: series.map(([name, tint, values]) => ({
        label: name,
        ...(stacked ? bar(tint, values) : line(tint, values, dots)),
      })),
    },
    options: {
      interaction: { mode: "index", intersect: false },
      plugins: {
        tooltip: { callbacks: { label: (item) => `${item.dataset.label} ${format(item.raw)}` } },
      },
      scales: {
        x: { stacked, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 28 } },
        y: {
          stacked,
          beginAtZero: true,
          border: { display: false },
          grid: { drawTicks: false },
          ticks: { maxTicksLimit: 5, padding: 6, precision: 0, callback: format },
        },
      },
    },
  }));
  const keys = series.map(([name, tint]) => key(stacked ? "swatch" : "stroke", tint, name));
  return [drawn, h(".legend", h("span", keys))];
}

export function sparkline(values) {
  const x = (n) => 62 - (values.length - 1 - n) * 4;
  const bars = values.map((value, n) =>
    h(`line.${value > 0 ? "positive" : value < 0 ? "negative" : "neutral"}`, {
      x1: x(n),
      x2: x(n),
      y1: 11,
      y2: 11 - value * 10,
    }),
  );
  return h("svg.spark", { viewBox: "0 0 64 22", "aria-hidden": "true" }, bars);
}
