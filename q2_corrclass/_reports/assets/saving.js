// Saves files and figures. A saved figure is all vectors, and carries its title and caption.
const SVG = "http://www.w3.org/2000/svg";
const CAPTION = { size: 12, leading: 16, margin: 12 };

function save(blob, download) {
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download }).click();
}

// QIIME 2 View serves a report from a service worker, which a plain download link passes by.
for (const link of document.querySelectorAll("a[download]")) {
  link.addEventListener("click", (event) => {
    if (location.protocol === "file:" || window.origin === "null") return;
    event.preventDefault();
    const name = link.getAttribute("href");
    fetch(name).then((response) => response.blob()).then((blob) => save(blob, name));
  });
}

function element(parent, tag, attributes) {
  const node = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Plotly paints a heatmap as a bitmap. Each run of equal pixels becomes a rectangle.
async function vectorise(image) {
  const picture = Object.assign(new Image(), { src: image.href.baseVal });
  await picture.decode();
  const { width, height } = picture;
  const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
  context.drawImage(picture, 0, 0);
  const pixels = new Uint32Array(context.getImageData(0, 0, width, height).data.buffer);
  const line = (y) => pixels.subarray(y * width, (y + 1) * width);
  const paths = new Map();
  for (let y = 0, below; y < height; y = below) {
    const row = line(y);
    for (below = y + 1; below < height && line(below).every((v, x) => v === row[x]); below++);
    for (let x = 0, end; x < width; x = end) {
      for (end = x + 1; end < width && row[end] === row[x]; end++);
      if (row[x] >>> 24) paths.set(row[x], `${paths.get(row[x]) ?? ""}M${x} ${y}H${end}V${below}H${x}z`);
    }
  }
  const [x, y, across, down] = ["x", "y", "width", "height"].map((name) => image.getAttribute(name));
  const transform = `translate(${x} ${y}) scale(${across / width} ${down / height})`;
  const cells = element(image.parentNode, "g", { transform, "shape-rendering": "crispEdges" });
  for (const [v, d] of paths) element(cells, "path", { d, fill: `rgb(${v & 255},${(v >> 8) & 255},${(v >> 16) & 255})` });
  image.replaceWith(cells);
}

function wrapped(text, width) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = `${CAPTION.size}px ${FONT}`;
  const lines = [];
  for (const word of text.split(/\s+/).filter(Boolean)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && context.measureText(longer).width <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

async function saveFigure(frame) {
  const plot = frame.querySelector(".plot");
  const image = await Plotly.toImage(plot, { format: "svg", width: null, height: null, imageDataOnly: true });
  const svg = new DOMParser().parseFromString(image, "image/svg+xml").documentElement;
  await Promise.all([...svg.querySelectorAll("image")].map(vectorise));
  const choices = [...frame.querySelectorAll("select, input")].filter((control) => control.value).map(
    (control) => `${control.parentNode.firstChild.textContent.trim()}: ${control.value}.`
  );
  const told = [...frame.querySelectorAll("figcaption, output")].map((node) => node.textContent);
  const [width, top] = ["width", "height"].map((name) => Number(svg.getAttribute(name)));
  const lines = wrapped([`${document.title}.`, ...choices, ...told].join(" "), width - 2 * CAPTION.margin);
  const height = top + CAPTION.leading * (lines.length + 1);
  element(svg, "rect", { y: top, width, height: height - top, fill: "#fff" });
  lines.forEach((line, number) => {
    const place = { x: CAPTION.margin, y: top + CAPTION.leading * (number + 1) };
    element(svg, "text", { ...place, "font-size": CAPTION.size, "font-family": FONT }).textContent = line;
  });
  svg.setAttribute("height", height);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  save(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }), `${frame.id}.svg`);
}
