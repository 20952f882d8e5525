// The heatmap of biclusters: an even choice of the samples, and the one that the reader asks for.
VIEWS.heatmap = ({ sample }, data) => {
  const shown = [...new Set([...data.drawn, sample])].filter((row) => row >= 0).sort((a, b) => a - b);
  const runs = (holds) => {
    const edges = [...shown, null].flatMap((row, x) =>
      (row !== null && holds(row)) !== (x > 0 && holds(shown[x - 1])) ? [x - 0.5] : []
    );
    return edges.flatMap((edge, index) => (index % 2 ? [[edges[index - 1], edge]] : []));
  };
  const ids = shown.map((row) => data.samples[row]);
  const z = [...data.cells[0]].map((_, y) =>
    shown.map((row) => (data.cells[row].charCodeAt(y) - data.code.zero) * data.code.step)
  );
  const hovertemplate = "%{text}<br>%{y}<br>%{z:.1f} SD from the mean<extra></extra>";
  const traces = [{ type: "heatmap", z, text: z.map(() => ids), hovertemplate, ...data.heatmap }];

  data.strips.forEach(({ codes, names, markers }, place) =>
    names.forEach((name, code) => {
      const found = runs((row) => codes[row] === code);
      if (!found.length) return;
      traces.push({
        type: "bar",
        yaxis: "y2",
        x: found.map(([start, end]) => (start + end) / 2),
        width: found.map(([start, end]) => end - start),
        y: found.map(() => 0.85),
        base: place - 0.4,
        name,
        text: found.map(([start, end]) => (end - start > (shown.length * (name.length + 1)) / 90 ? name : "")),
        textposition: "inside",
        insidetextanchor: "middle",
        textangle: 0,
        hoverinfo: "name",
        marker: { ...markers[code], line: { width: 0 } },
      });
    })
  );

  const [shapes, annotations] = [[], []];
  let top = -0.5;
  for (const { name, members, height } of data.bands) {
    const boxes = runs((row) => members[row] === "1").map(([a, b]) => `M${a},${top}H${b}V${top + height}H${a}Z`);
    shapes.push({ type: "path", path: boxes.join(""), line: { color: "#000", width: 1.2 } });
    annotations.push({ xref: "paper", x: 1, xanchor: "left", y: top + height / 2, text: name, showarrow: false });
    top += height;
  }

  let text = "";
  if (sample >= 0) {
    const x = shown.indexOf(sample);
    const line = { color: "#000", width: 1, dash: "dash" };
    shapes.push({ type: "rect", yref: "paper", y0: 0, y1: 1, x0: x - 0.5, x1: x + 0.5, line });
    const inside = data.bands.filter((band) => band.members[sample] === "1").map((band) => band.title);
    const groups = data.strips.map(({ title, texts, codes }) => `; ${title}: ${texts[codes[sample]] ?? "none"}`);
    text = `The dashed column is in ${inside.join(", ") || "no bicluster"}${groups.join("")}.`;
  }
  const ticks = data.labels
    ? { tickvals: shown.map((_, x) => x), ticktext: data.labels, tickangle: -90 }
    : { showticklabels: false };
  const under = { xref: "paper", yref: "paper", x: 0.5, y: 0, yanchor: "top", showarrow: false };
  if (!data.labels) annotations.push({ ...under, text: "samples" });
  const xaxis = { range: [-0.5, shown.length - 0.5], ticks: "", showgrid: false, zeroline: false, ...ticks };
  return { traces, layout: { xaxis, shapes, annotations }, text };
};
