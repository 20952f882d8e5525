// The changed pairs as chords of a circle, on which every feature has room for its name.
VIEWS.network = ({ groups = 0 }, { views, labels, hovers, colours }) => {
  const view = views[groups];
  const [a, b] = view.groups;
  const angles = view.features.map((_, place) => (2 * Math.PI * place) / view.features.length);
  const [x, y] = [Math.cos, Math.sin].map((along) => angles.map(along));
  const steps = Array.from({ length: 13 }, (_, step) => step / 12);
  const sizes = view.q.map((_, pair) => Math.abs(view.r[1][pair] - view.r[0][pair]));
  const traces = new Map(); // one for each direction and thickness
  view.ends[0].forEach((i, pair) => {
    const j = view.ends[1][pair];
    const higher = view.r[1][pair] > view.r[0][pair];
    const width = Math.max(1, Math.round(6 * (sizes[pair] / Math.max(...sizes)) ** 2)) / 2;
    const key = `${higher} ${width}`;
    if (!traces.has(key)) {
      traces.set(key, {
        ...{ x: [], y: [], text: [], mode: "lines", opacity: 0.65, hoverinfo: "text", legendgroup: `${higher}` },
        line: { color: higher ? colours.higher : colours.lower, width, shape: "spline" },
        name: `Correlation higher in ${higher ? b : a}`,
        showlegend: ![...traces.values()].some((trace) => trace.legendgroup === `${higher}`),
      });
    }
    const trace = traces.get(key);
    const curve = (at) => steps.map((t) => (1 - t) ** 2 * at[i] + 0.4 * t * (1 - t) * (at[i] + at[j]) + t ** 2 * at[j]);
    const told =
      `${hovers[view.features[i]]}<br>and ${hovers[view.features[j]]}<br>` +
      `r in ${a}: ${view.r[0][pair]}<br>r in ${b}: ${view.r[1][pair]}<br>q: ${view.q[pair]}`;
    trace.x.push(...curve(x), null);
    trace.y.push(...curve(y), null);
    trace.text.push(...steps.map(() => told), "");
  });
  const nodes = {
    ...{ x, y, mode: "markers", showlegend: false, hoverinfo: "text" },
    text: view.features.map((feature, place) => `${hovers[feature]}<br>Changed pairs: ${view.degrees[place]}`),
    marker: { color: "#333", opacity: 1, size: view.degrees.map((n) => 4 + 12 * Math.sqrt(n / Math.max(...view.degrees))) },
  };
  // Plotly anchors turned text by its upright box, so each name is centred on its own spoke.
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `10px ${FONT}` });
  const lengths = view.features.map((feature) => ruler.measureText(labels[feature].replace(/&#?\w+;/g, "&")).width);
  const annotations = view.features.map((feature, place) => ({
    ...{ text: labels[feature], x: x[place], y: y[place], showarrow: false, font: { size: 10 }, borderpad: 0 },
    textangle: (-Math.atan(y[place] / x[place]) * 180) / Math.PI,
    xshift: x[place] * (12 + lengths[place] / 2),
    yshift: y[place] * (12 + lengths[place] / 2),
  }));
  const room = 15 + Math.max(...lengths);
  const axis = { visible: false, range: [-1.06, 1.06], constrain: "domain" };
  const layout = {
    height: 2 * room + 60 + Math.min(420, 220 + 5 * angles.length),
    margin: { t: room + 50, r: room, b: room, l: room, autoexpand: false },
    xaxis: axis,
    yaxis: { ...axis, scaleanchor: "x" },
    showlegend: true,
    legend: { x: 0.01, y: 0.99, xref: "container", yref: "container", xanchor: "left", yanchor: "top" },
    annotations,
  };
  const drawn = view.q.length < view.changed ? ` Drawn: the ${view.q.length} strongest among these features.` : "";
  const text = `Pairs with q ≤ ${view.level}: ${view.changed.toLocaleString("en")}.${drawn}`;
  return { traces: [...traces.values(), nodes], layout, text };
};
