// Each function in KINDS turns a chart of charts.cc into plots: a height and a Chart.js setting.

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups];
}

const bySeries = (marks) => groupBy(marks, (mark) => mark.series);

function nthColor(index) {
  const colors = themeColor("series").split(/\s+/);
  return colors[index % colors.length];
}

// A variant has one colour on the whole page. page.js names them in their order.
const variants = new Map();
function variantColor(name) {
  if (!variants.has(name)) variants.set(name, variants.size);
  return nthColor(variants.get(name));
}

function byVariant(marks) {
  const groups = bySeries(marks);
  groups.forEach(([name]) => variantColor(name));
  return groups.sort(([a], [b]) => variants.get(a) - variants.get(b));
}

const painted = (label, color) => ({ label, borderColor: color, backgroundColor: color });

// Later series are smaller and on top, so that equal values stay in sight.
const nested = (index, most, least) =>
  ({ pointRadius: Math.max(most - 2.5 * index, least), order: -index });

// The labels of the rows that have marks. Each mark gets its row's place among those as `y`.
function placeInRows(marks) {
  const rows = groupBy(marks, (mark) => mark.row).sort(([a], [b]) => a - b);
  rows.forEach(([, own], place) => own.forEach((mark) => { mark.y = `${place}`; }));
  return rows.map(([, own]) => own[0].label);
}

function plot(height, type, datasets, scales, { plugins = [], legend = true, ...more } = {}) {
  // A series that is drawn as several lines has one entry, which hides them all.
  const firstOfName = (item) => datasets.findIndex(({ label }) => label === item.text);
  const filter = (item) => item.text && firstOfName(item) === item.datasetIndex;
  const sort = (a, b) => a.datasetIndex - b.datasetIndex;
  const labels = { filter, sort, boxWidth: 10, boxHeight: 10 };
  const onClick = (_, item, { chart }) => {
    datasets.forEach(({ label }, index) => {
      if (label === item.text) chart.setDatasetVisibility(index, item.hidden);
    });
    chart.update();
  };
  const callbacks = {
    title: ([item]) => (item?.raw.row === undefined ? "" : item.raw.label),
    label: ({ raw, dataset }) => ` ${dataset.label}: ${raw.words ?? UNITS.time(raw.x)}`,
  };
  const options = {
    scales,
    plugins: {
      legend: { display: legend, align: "end", onClick, labels },
      tooltip: { callbacks, filter: (item) => Boolean(item.dataset.label) },
    },
    ...more,
  };
  return { height, config: { type, data: { datasets }, options, plugins } };
}

// Draws each mark's interval along `axis`.
const intervals = (axis) => ({
  id: "intervals",
  beforeDatasetDraw({ ctx, scales, data, chartArea }, { index, meta }) {
    const dataset = data.datasets[index];
    Chart.helpers.clipArea(ctx, chartArea);
    Object.assign(ctx, { strokeStyle: dataset.borderColor, lineWidth: 1.5 });
    ctx.beginPath();
    dataset.data.forEach((mark, i) => {
      if (!(mark.low > 0)) return;
      const across = meta.data[i][axis === "x" ? "y" : "x"];
      const at = (along, aside) => (axis === "x" ? [along, across + aside] : [across + aside, along]);
      const [low, high] = [mark.low, mark.high].map((end) => scales[axis].getPixelForValue(end));
      for (const [from, to] of [[at(low, 0), at(high, 0)], [at(low, -4), at(low, 4)], [at(high, -4), at(high, 4)]]) {
        ctx.moveTo(...from);
        ctx.lineTo(...to);
      }
    });
    ctx.stroke();
    Chart.helpers.unclipArea(ctx);
  },
});

// Writes the marks' labels beside them, once for each job or line, where there is room.
const pointLabels = {
  id: "pointLabels",
  afterDatasetsDraw(chart) {
    const { ctx, chartArea: area } = chart;
    const points = chart.getSortedVisibleDatasetMetas().flatMap(({ data, index }) =>
      data.map(({ x, y }, i) => ({ x, y, mark: chart.data.datasets[index].data[i] })));
    const isRoof = ({ mark }) => Number(Boolean(mark.roof));
    const labelled = points.filter(({ mark }) => mark.label).sort((a, b) => isRoof(b) - isRoof(a));
    const taken = labelled.map(({ x, y }) => ({ left: x - 4, top: y - 4, width: 8, height: 8 }));
    const isFree = (a) =>
      a.left > area.left && a.left + a.width < area.right && a.top > area.top &&
      a.top + a.height < area.bottom &&
      taken.every((b) => a.left > b.left + b.width || b.left > a.left + a.width ||
                         a.top > b.top + b.height || b.top > a.top + a.height);
    ctx.save();
    Object.assign(ctx, { font: `11px ${Chart.defaults.font.family}`, textBaseline: "top" });
    const subject = ({ mark }) => (mark.line ? `${mark.line} ${mark.series}` : mark.label);
    for (const [, [{ x, y, mark }]] of groupBy(labelled, subject)) {
      const text = shortened(mark.label);
      const { width } = ctx.measureText(text);
      const places = mark.roof
        ? [[x - width - 6, mark.lower ? y + 7 : y - 17], [x - width - 6, y + 14], [x + 6, y + 6]]
        : mark.line ? [[x + 6, y + 6], [x + 6, y - 17]]
        : [[x + 8, y - 4], [x - width / 2, y + 8], [x + 6, y + 6], [x - width - 8, y - 4]];
      const box = places.map(([left, top]) => ({ left, top, width, height: 11 })).find(isFree);
      if (!box) continue;
      taken.push(box);
      ctx.fillStyle = mark.line ? variantColor(mark.series) : themeColor(mark.roof ? "faint" : "text");
      ctx.fillText(text, box.left, box.top);
    }
    ctx.restore();
  },
};

// Variants far apart get axes of their own, or each one's spread would shrink to a line.
function sampleRanges(marks) {
  const own = marks.map((mark) => extent(mark.samples));
  const [low, high] = extent(own.flat());
  const widest = extent(own.map(([from, to]) => to - from))[1];
  return own.map((range) => (high - low <= 4 * widest ? [low, high] : range));
}

function roofLines(roofs, { min, max }) {
  const slope = roofs.find(({ limit }) => limit === "memory");
  const top = extent(roofs.filter((roof) => roof !== slope).map(({ peak }) => peak))[1];
  return roofs.map((roof) => {
    let data;
    if (roof === slope) {
      const end = top > 0 ? top / roof.peak : max;
      const middle = min * (end / min) ** 0.7;
      data = [min, middle, end].map((x) => ({ x, y: x * roof.peak }));
    } else {
      data = [slope ? roof.peak / slope.peak : min, max].map((x) => ({ x, y: roof.peak }));
    }
    const lower = roof !== slope && roof.peak < top;
    Object.assign(data[1], { label: roof.label, roof: true, lower });
    const borderDash = lower ? [5, 4] : [];
    const line = { showLine: true, borderWidth: 1.5, borderDash, pointRadius: 0, pointHoverRadius: 0 };
    return { ...painted("", themeColor("faint")), ...line, data };
  });
}

const KINDS = {
  dots({ marks, unit }) {
    const labels = placeInRows(marks);
    const datasets = byVariant(marks).map(([name, data], index) => ({
      ...painted(name, variantColor(name)),
      data,
      showLine: false,
      ...(unit === "ratio" ? nested(index, 4, 4) : nested(index, 6.5, 3)),
      pointBorderWidth: 1.5,
      pointBackgroundColor: data.map((mark) => (mark.hollow ? themeColor("card") : variantColor(name))),
    }));
    // Among many, a wide interval that shows no gap runs off the chart and does not squeeze the rest.
    const x = logAxis(unit, marks.flatMap((mark) =>
      (mark.hollow && marks.length > 8 ? [mark.x] : [mark.x, mark.low, mark.high])));
    const height = 70 + labels.length * (labels.length > 8 ? 20 : 30);
    return [plot(height, "line", datasets, { x, y: rowAxis(labels) },
                 { indexAxis: "y", plugins: [intervals("x")] })];
  },

  // With `parts`, the series are those of a whole, and not variants.
  bars({ marks, unit, parts: stacked = false }) {
    const labels = placeInRows(marks);
    const datasets = (stacked ? bySeries : byVariant)(marks).map(([name, data], index) => ({
      ...painted(name, stacked ? nthColor(index + 2) : variantColor(name)),
      data,
      barPercentage: 1,
      categoryPercentage: 0.7,
      maxBarThickness: 26,
    }));
    const x = linearAxis(unit, { stacked, min: 0, suggestedMax: unit === "share" ? 1 : 0 });
    const y = rowAxis(labels, { stacked, grid: { display: false } });
    const row = stacked ? 36 : Math.max(6 + 7 * datasets.length, 20);
    return [plot(70 + labels.length * row, "bar", datasets, { x, y }, { indexAxis: "y" })];
  },

  samples({ marks }) {
    const ranges = sampleRanges(marks);
    return marks.map(({ series, words, samples, median }, index) => {
      const color = variantColor(series);
      const dots = {
        ...painted(series, `${color}90`),
        data: samples.map((x, turn) => ({ x, y: (turn + 0.5) / samples.length })),
        pointRadius: samples.length > 500 ? 1.5 : 2.5,
        pointBorderWidth: 0,
      };
      const line = {
        ...painted("", themeColor("text")),
        data: [0, 1].map((y) => ({ x: median, y })),
        showLine: true,
        borderWidth: 1,
        pointRadius: 0,
      };
      const [low, high] = ranges[index];
      const margin = Math.max(0.02 * (high - low), 5);
      const x = linearAxis("time", { suggestedMin: low - margin, suggestedMax: high + margin });
      const y = { display: false, reverse: true, min: 0, max: 1 };
      const made = plot(110, "scatter", [line, dots], { x, y }, { legend: false });
      made.config.options.plugins.title = {
        ...titled(`${shortened(series)}: ${words}`), align: "start", color, padding: 4,
      };
      return made;
    });
  },

  lines({ marks, across, unit }) {
    const datasets = byVariant(marks).flatMap(([name, own], index) =>
      groupBy(own, (mark) => mark.line).map(([, data]) => ({
        ...painted(name, variantColor(name)),
        ...nested(index, 4.5, 2.5),
        data,
        showLine: true,
        borderWidth: 1.5,
      })));
    const ticks = new Map(marks.map(({ x, tick }) => [x, tick]));
    const values = [...ticks.keys()].sort((a, b) => a - b);
    const x = {
      ...(values[0] > 0 ? logAxis("plain", values) : linearAxis("plain")),
      ...fixedTicks(values, (value) => ticks.get(value)),
      title: titled(across),
    };
    const y = unit === "time" || unit === "ratio"
      ? logAxis(unit, marks.flatMap((mark) => [mark.y, mark.low, mark.high]))
      : linearAxis("plain", { min: 0, title: titled(unit) });
    return [plot(300, "scatter", datasets, { x, y }, { plugins: [intervals("y"), pointLabels] })];
  },

  roofline({ marks, roofs }) {
    const slope = roofs.find(({ limit }) => limit === "memory");
    const ridges = roofs.filter((roof) => slope && roof !== slope).map(({ peak }) => peak / slope.peak);
    const held = [...marks.map((mark) => mark.x), ...ridges];
    const x = logAxis("plain", held.flatMap((value) => [value / 2, value * 10]),
                      { title: titled("FLOP/byte") });
    const lines = roofLines(roofs, x);
    const heights = [...marks, ...lines.flatMap(({ data }) => data)].map((mark) => mark.y);
    const y = logAxis("plain", heights.flatMap((value) => [value / 1.3, value * 1.8]),
                      { title: titled("GFLOP/s") });
    const datasets = byVariant(marks).map(([name, data], index) => (
      { ...painted(name, variantColor(name)), ...nested(index, 6, 3), data }));
    const height = marks.length > 8 ? 380 : 280;
    return [plot(height, "scatter", [...datasets, ...lines], { x, y }, { plugins: [pointLabels] })];
  },
};
