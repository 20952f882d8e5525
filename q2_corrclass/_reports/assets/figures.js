// Draws PAGE.figures, and keeps each legible: a whole legend, and tick labels that do not overlap.
const FONT = "Helvetica, Arial, sans-serif";
const CONFIG = { displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
const LEAST_WIDTH = 620; // in a narrower frame a figure scrolls sideways, and does not shrink
const MANY_TICKS = 12; // more stand upright, since slanted ones would touch
const LEAST_TICK_FONT = 6;

const axesOf = (layout) => Object.keys(layout).filter((key) => /^[xy]axis\d*$/.test(key));

function completed(given, frame) {
  const layout = {
    height: 450,
    font: { family: FONT, size: 13 },
    margin: { t: 30, r: 20, b: 50, l: 60 },
    hovermode: "closest",
    hoverlabel: { namelength: -1 },
    xaxis: {},
    yaxis: {},
    ...structuredClone(given),
  };
  layout.width = Math.max(Math.min(given.width ?? Infinity, frame.clientWidth), LEAST_WIDTH);
  for (const key of axesOf(layout)) {
    const plain = layout[key].type === "log" ? { tickformat: ",~r" } : {};
    const autotickangles = layout[key].tickvals?.length > MANY_TICKS ? [0, 90] : [0, 45, 90];
    // The margins make room for names, and checking each against the frame is slow.
    const ticklabeloverflow = layout[key].tickvals ? "allow" : "hide past div";
    layout[key] = { automargin: true, autotickangles, ticklabeloverflow, ...plain, ...layout[key] };
  }
  return layout;
}

// What must change in a drawn figure for it to be legible.
function corrections(plot) {
  const [drawn, changes] = [plot._fullLayout, {}];
  for (const key of axesOf(drawn)) {
    const axis = drawn[key];
    const extent = Math.abs(axis.range[1] - axis.range[0]);
    if (axis.tickmode === "array" && axis.showticklabels && axis.tickvals.length > 1) {
      const room = Math.floor((0.85 * axis._length) / Math.max(extent, axis.tickvals.length));
      const size = Math.min(Math.max(room, LEAST_TICK_FONT), (plot.fullFonts[key] ??= axis.tickfont.size));
      if (axis.type !== "log" && size !== axis.tickfont.size) changes[`${key}.tickfont.size`] = size;
    } else if (axis.type === "log" && axis.tickmode !== "array") {
      const decade = axis._length / extent; // in pixels
      const need = key[0] === "x" ? 60 : 20;
      const dtick = extent < 0.7 ? null : decade > 3.3 * need ? "D2" : Math.ceil(need / decade);
      if (dtick !== (plot.layout[key]?.dtick ?? null)) changes[`${key}.dtick`] = dtick;
    }
  }
  for (const key of drawn.showlegend ? drawn._legends ?? ["legend"] : []) {
    const hidden = drawn[key]._height - drawn[key]._effHeight;
    if (hidden > 0) changes.height = drawn.height + Math.ceil(hidden) * (drawn[key].orientation === "h" ? 2 : 1) + 10;
  }
  return changes;
}

async function settle(plot) {
  for (let round = 0, changes; round < 5 && Object.keys((changes = corrections(plot))).length; round++) {
    await Plotly.relayout(plot, changes);
  }
}

function valueOf(control) {
  if (control.list) return [...control.list.options].findIndex((option) => option.value === control.value.trim());
  return control.type === "number" ? control.valueAsNumber : control.selectedIndex;
}

async function show(name, figure) {
  const frame = document.getElementById(name);
  const plot = frame.querySelector(".plot");
  const controls = [...frame.querySelectorAll("[name]")];
  let wanted = figure.layout.width;

  async function draw({ traces = figure.traces, layout = {}, text = "" }) {
    frame.querySelector("output").textContent = text;
    wanted = layout.width ?? figure.layout.width;
    plot.fullFonts = {}; // each axis's tick font before any shrinking
    await Plotly.react(plot, structuredClone(traces), completed({ ...figure.layout, ...layout }, frame), CONFIG);
    await settle(plot);
  }
  function chosen() {
    const values = Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));
    return figure.view ? VIEWS[figure.view](values, figure.data) : {};
  }

  await draw(chosen());
  for (const control of controls) {
    control.addEventListener("input", () => control.checkValidity() && (control.list || control.value !== "") && draw(chosen()));
  }
  for (const select of frame.querySelectorAll("[data-menu]")) {
    select.addEventListener("change", () => {
      const option = figure.menus[select.dataset.menu].options[select.selectedIndex];
      if (option.traces) draw(option);
      else Plotly.update(plot, option.data, option.layout).then(settle);
    });
  }
  plot.on("plotly_relayout", (change) => Object.keys(change).some((key) => /range/.test(key)) && settle(plot));
  let resizing;
  function refit() {
    const { width } = completed({ width: wanted }, frame);
    if (width !== plot.layout.width) Plotly.relayout(plot, { width }).then(Plotly.redraw).then(settle);
  }
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(refit, 150);
  });
  document.querySelector(`button[data-figure="${name}"]`).addEventListener("click", () => saveFigure(frame));
}

(async () => {
  for (const [name, figure] of Object.entries(PAGE.figures)) await show(name, figure);
  document.body.dataset.drawn = "all";
})();
