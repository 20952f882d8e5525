// The samples of the separation plot: a pair of classes as a scatter, or one class in rows.
{
  const samples = () => PAGE.figures.separation.data.samples;
  const axisTitle = (view, name) => ({ text: view.title.replace("CLASS", () => name) });

  // One trace for each class and mark. `look` gives a class's legend entry, or null to leave it grey.
  function points(x, y, look, sought) {
    const all = samples();
    const traces = new Map();
    const size = all.ids.length < 600 ? 8 : 5;
    all.ids.forEach((id, row) => {
      const group = all.groups[row];
      const own = group < 0 ? null : look(group);
      const mark = all.unlike[row] ? 2 : own && all.predicted[row] !== group ? 1 : 0;
      const key = own ? 3 * group + mark : -10 + mark + 3 * (group < 0);
      if (!traces.has(key)) {
        const { color, symbol } = own ? all.styles[group] : { color: group < 0 ? "#666" : "#ccc", symbol: "circle" };
        traces.set(key, {
          name: (own?.name ?? (group < 0 ? "Not scored" : "Other classes")) + ["", ", misclassified", ", unlike every class"][mark],
          legendrank: own ? key : 1000 - key,
          marker: {
            color,
            symbol: [symbol, `${symbol}-open`, all.doubtful][mark],
            size: (own ? size : 4) + 2 * (mark === 2),
            opacity: own?.faint ? 0.3 : 0.85,
            line: { width: mark ? 1.5 : 0 },
          },
          order: own ? 2 - Boolean(own.faint) : 0,
          ...{ mode: "markers", hovertemplate: "%{text}<extra></extra>", x: [], y: [], text: [] },
        });
      }
      const trace = traces.get(key);
      const known = all.known[row] < 0 ? "" : `<br>known: ${all.names[all.known[row]]}`;
      trace.x.push(x[row]);
      trace.y.push(y[row]);
      trace.text.push(`${id}${known}<br>predicted: ${all.names[all.predicted[row]]}`);
    });
    const drawn = [...traces.values()].sort((a, b) => a.order - b.order);
    if (sought >= 0) {
      const marker = { symbol: "circle-open", size: 22, color: "#000", line: { width: 2 } };
      drawn.push({ x: [x[sought]], y: [y[sought]], mode: "markers", marker, name: all.ids[sought], hoverinfo: "skip" });
    }
    return drawn;
  }

  function extent(values, log) {
    const scaled = log ? values.map(Math.log10) : values;
    const [low, high] = [Math.min(...scaled), Math.max(...scaled)];
    const margin = 0.05 * (high - low) || 0.5;
    return [low - margin, high + margin];
  }

  const rule = (ends) => ({ type: "line", layer: "below", line: { color: "#8c8c8c", width: 1, dash: "dash" }, ...ends });

  function pair({ across = 0, up = 1, sample = -1 }, view) {
    const all = samples();
    const [a, b] = [all.offered[across], all.offered[up]];
    const [x, y] = [view.values[across], view.values[up]];
    const chosen = (group) => group === a || group === b;
    const look = (group) => (chosen(group) || all.names.length <= 5 ? { name: all.names[group], faint: !chosen(group) } : null);
    const rows = [...x.keys()].filter((row) => chosen(all.groups[row]) || row === sample);
    const range = extent((rows.length ? rows : [...x.keys()]).flatMap((row) => [x[row], y[row]]), view.log);
    const axis = { range, type: view.log ? "log" : "linear", constrain: "domain", zeroline: false };
    const [low, high] = range.map((end) => (view.log ? 10 ** end : end));
    const scored = [...new Set([a, b])].filter((group) => view.aucs?.[group]);
    return {
      traces: points(x, y, look, sample),
      layout: {
        xaxis: { ...axis, title: axisTitle(view, all.names[a]) },
        yaxis: { ...axis, title: axisTitle(view, all.names[b]), scaleanchor: "x" },
        shapes: [rule({ x0: low, y0: low, x1: high, y1: high })],
      },
      text: scored.map((group) => view.aucs[group]).join(" "),
    };
  }

  function rows({ across = 0, sample = -1 }, view) {
    const all = samples();
    const lanes = [...new Set(all.groups)].sort((a, b) => (a < 0) - (b < 0) || a - b);
    const y = all.groups.map((group, row) => lanes.indexOf(group) + 0.7 * (((row * 0.618034) % 1) - 0.5));
    const label = all.offered[across];
    const look = (group) => (group === label || all.names.length <= 5 ? { name: all.names[group] } : null);
    const ticks = { tickvals: [...lanes.keys()], ticktext: lanes.map((group) => all.names[group] ?? "Not scored") };
    return {
      traces: points(view.values[across], y, look, sample),
      layout: {
        xaxis: { title: axisTitle(view, all.names[label]), range: view.range, zeroline: false },
        yaxis: { ...ticks, title: { text: all.grouping }, range: [lanes.length - 0.5, -0.5], showgrid: false, zeroline: false },
        shapes: view.boundary === null ? [] : [rule({ x0: view.boundary, x1: view.boundary, y0: 0, y1: 1, yref: "paper" })],
        height: 200 + lanes.length * (lanes.length > 6 ? 24 : 60),
      },
    };
  }

  VIEWS.separation = (values, view) => ({ pair, rows })[view.form](values, view);
}
