// Axes whose ticks fall on round values and carry their units.

const round3 = (value) => Number(value.toPrecision(3));

const UNITS = {
  time(ns) {
    const steps = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
    const [size, unit] = steps.find(([size]) => Math.abs(ns) >= size) ?? [1, "ns"];
    return `${Number((ns / size).toPrecision(7))} ${unit}`;
  },
  ratio: (value) => `${Number(value.toPrecision(4))}x`,
  share: (value) => `${round3(100 * value)}%`,
  plain: (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 }),
};

// Math.min(...values) overflows the stack on long lists.
function extent(values) {
  return values.reduce(
    ([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

const titled = (text) => ({ display: Boolean(text), text });

function linearAxis(unit, more = {}) {
  const callback = UNITS[unit] ?? UNITS.plain;
  return { type: "linear", ticks: { callback, maxTicksLimit: 7, maxRotation: 0 }, ...more };
}

function fixedTicks(values, callback) {
  return {
    afterBuildTicks: (axis) => { axis.ticks = values.map((value) => ({ value })); },
    ticks: { callback, maxRotation: 0, autoSkipPadding: 12 },
  };
}

// Powers of ten, with 2 and 5 between them if there is room, or even steps in a narrow range.
function roundValues(min, max) {
  const values = [];
  if (max / min < 5) {
    const least = (max - min) / 7;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    for (let i = 0; i < 8; ++i) values.push((Math.ceil(min / step) + i) * step);
  } else {
    const factors = max / min < 300 ? [1, 2, 5] : [1];
    for (let power = Math.floor(Math.log10(min)); power < 309 && 10 ** power <= max; ++power) {
      values.push(...factors.map((factor) => factor * 10 ** power));
    }
  }
  return values.filter((value) => value >= min && value <= max);
}

// One that holds all `values` with a margin. A ratio's also shows 1, and a little on each side.
function logAxis(unit, values, more = {}) {
  const held = values.filter((value) => value > 0).concat(unit === "ratio" ? [0.98, 1.02] : []);
  const [low, high] = held.length ? extent(held) : [1, 10];
  const margin = high > low ? (high / low) ** 0.06 : 2;
  const [min, max] = [Math.max(low / margin, Number.MIN_VALUE), high * margin];
  const isOne = ({ tick }) => unit === "ratio" && Math.abs(tick?.value - 1) < 1e-9;
  const ticks = fixedTicks(roundValues(min, max), UNITS[unit] ?? UNITS.plain);
  ticks.ticks.autoSkip = unit !== "ratio";
  const color = (line) => themeColor(isOne(line) ? "faint" : "rule");
  return { type: "logarithmic", min, max, grid: { color }, ...ticks, ...more };
}

const shortened = (label) => (label.length > 30 ? `${label.slice(0, 29)}…` : label);

// One row for each label, from the top down.
function rowAxis(labels, more = {}) {
  const ticks = { autoSkip: false, callback: (row) => shortened(labels[row]) };
  return { type: "category", labels: labels.map((_, row) => `${row}`), offset: true, ticks, ...more };
}

const themeColor = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
