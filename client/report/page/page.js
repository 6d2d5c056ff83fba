// Draws each chart when its part of the page is opened, so that a page of many jobs loads at once.

const holders = [...document.querySelectorAll("[data-chart]")];
const chartOf = (holder) => JSON.parse(holder.dataset.chart);

function draw(holder) {
  for (const canvas of holder.querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
  holder.replaceChildren();
  Object.assign(Chart.defaults, {
    animation: false,
    maintainAspectRatio: false,
    color: themeColor("faint"),
    borderColor: themeColor("rule"),
  });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const chart = chartOf(holder);
  for (const { height, config } of KINDS[chart.kind](chart)) {
    const frame = holder.appendChild(document.createElement("div"));
    frame.className = "plot";
    frame.style.height = `${height}px`;
    const canvas = frame.appendChild(document.createElement("canvas"));
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", holder.previousElementSibling.textContent);
    new Chart(canvas, config);
  }
}

const isDrawn = (holder) => holder.hasChildNodes();
const isShown = (holder) => !holder.closest("details:not([open])");
const drawShown = () => holders.filter((h) => !isDrawn(h) && isShown(h)).forEach(draw);

// Opens whatever hides the target of a link.
function reveal(id) {
  const target = document.getElementById(id);
  for (let node = target; node; node = node.parentElement) {
    if (node instanceof HTMLDetailsElement) node.open = true;
  }
  drawShown();
  target?.scrollIntoView();
}

// The first job's variants get the first colours, whichever chart is drawn first.
const firstSamples = document.querySelector(`[data-chart*='"kind":"samples"']`);
if (firstSamples) chartOf(firstSamples).marks.forEach(({ series }) => variantColor(series));

document.addEventListener("toggle", drawShown, true);
document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement) reveal(target.hash.slice(1));
});
matchMedia("screen and (prefers-color-scheme: dark)")
  .addEventListener("change", () => holders.filter(isDrawn).forEach(draw));
reveal(location.hash.slice(1));
