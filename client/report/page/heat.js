// Draws the maps of heat_map.cc, with one pixel for each cell, which the style sheet enlarges.

// In tenths of a per cent, as the cells are.
const FULL_HEAT = 50;

function heatColor(cell) {
  if (cell === null) return [0, 0, 0, 0];
  const strength = Math.min(Math.abs(cell) / FULL_HEAT, 1);
  const full = cell > 0 ? [214, 47, 39] : [31, 102, 193];
  // Grey at no change, so that a missing cell looks different on a light and on a dark page.
  return [...full.map((part) => 150 + (part - 150) * Math.sqrt(strength)), 40 + 215 * strength];
}

function drawHeat(heat) {
  const devices = heat.dataset.devices.split("\n");
  const labels = [...heat.querySelectorAll("li")];
  const rows = labels.map(({ dataset }) =>
    dataset.cells.split(",").map((cell) => (cell === "" ? null : Number(cell))));
  const frame = heat.appendChild(document.createElement("div"));
  frame.className = "scroll";
  const canvas = frame.appendChild(document.createElement("canvas"));
  Object.assign(canvas, { width: devices.length, height: rows.length });
  Object.assign(canvas.style, { minWidth: `${5 * devices.length}px`, height: `${14 * rows.length}px` });
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", heat.previousElementSibling.textContent);
  const image = new ImageData(canvas.width, canvas.height);
  rows.flat().forEach((cell, at) => image.data.set(heatColor(cell), 4 * at));
  canvas.getContext("2d").putImageData(image, 0, 0);

  const pointed = document.createElement("p");
  pointed.className = "pointed";
  heat.after(pointed);
  canvas.addEventListener("mousemove", ({ offsetX, offsetY }) => {
    const within = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);
    const x = within(offsetX / canvas.clientWidth, devices.length);
    const y = within(offsetY / canvas.clientHeight, rows.length);
    const cell = rows[y][x];
    const words = cell === null ? "no time" : `${cell > 0 ? "+" : ""}${(cell / 10).toFixed(1)}%`;
    canvas.title = pointed.textContent = `${devices[x]}, ${labels[y].textContent}: ${words}`;
  });
}

document.querySelectorAll(".heat").forEach(drawHeat);
