// The samples of the separation plot: a pair of classes as a scatter, or one class in rows.
{
  const samples = () => PAGE.figures.separation.data.samples;
  const axisTitle = (view, name) => ({ text: view.title.replace("CLASS", () => name) });

  // One trace for each class and mark. A few classes keep their own colours. Of many, the chosen
  // ones take the first colours, which are the easiest to tell apart, and the rest are grey.
  function points(x, y, chosen, sought) {
    const all = samples();
    const look = (group) => {
      const place = chosen.indexOf(group);
      return all.few || place >= 0 ? { name: all.names[group], style: all.few ? group : place, faint: place < 0 } : null;
    };
    const traces = new Map();
    const size = all.groups.filter((group) => group >= 0 && look(group)).length < 800 ? 8 : 5;
    all.ids.forEach((id, row) => {
      const group = all.groups[row];
      const own = group < 0 ? null : look(group);
      const mark = all.unlike[row] ? 2 : own && all.predicted[row] !== group ? 1 : 0;
      if (!own && !mark && row % all.stride) return;
      const key = own ? 3 * group + mark : -10 + mark + 3 * (group < 0);
      if (!traces.has(key)) {
        const { color, symbol } = own ? all.styles[own.style] : { color: group < 0 ? "#666" : "#ccc", symbol: "circle" };
        traces.set(key, {
          name: (own?.name ?? (group < 0 ? "Not scored" : "Other classes")) + ["", ", misclassified", ", unlike every class"][mark],
          legendrank: own ? key : 1000 - key,
          marker: {
            color,
            symbol: [symbol, `${symbol}-open`, all.doubtful][mark],
            size: (own ? size : 4) + 2 * (mark === 2),
            opacity: own?.faint ? 0.4 : 0.85,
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

  function extent(values) {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const margin = 0.05 * (high - low) || 0.5;
    return [low - margin, high + margin];
  }

  const rule = (ends) => ({ type: "line", line: { color: "#444", width: 1, dash: "dash" }, ...ends });

  function scatter(x, y, chosen, sample) {
    const all = samples();
    const inView = [...x.keys()].filter((row) => all.few || chosen.includes(all.groups[row]) || row === sample);
    const framed = (values) => (inView.length ? inView.map((row) => values[row]) : values);
    return { traces: points(x, y, chosen, sample), x: framed(x), y: framed(y) };
  }

  function affinities({ across = 0, up = 1, sample = -1 }, view) {
    const { offered, names } = samples();
    const [a, b] = [offered[across], offered[up]];
    const { traces, x, y } = scatter(view.values[across], view.values[up], [a, b], sample);
    const axis = { range: extent([...x, ...y].map(Math.log10)), type: "log", constrain: "domain" };
    const [low, high] = axis.range.map((end) => 10 ** end);
    const layout = {
      xaxis: { ...axis, title: axisTitle(view, names[a]) },
      yaxis: { ...axis, title: axisTitle(view, names[b]), scaleanchor: "x" },
      shapes: [rule({ x0: low, y0: low, x1: high, y1: high })],
    };
    return { traces, layout };
  }

  // From log-probabilities: one class against another, and both against the rest.
  function contrast({ across, up, sample }, view) {
    const { offered, names } = samples();
    const [a, b] = [offered[across], offered[up]];
    if (a === b) return { traces: [], text: "Choose two different classes." };
    const logs = [...view.values, view.remainder];
    const total = (row, ofPair) => Math.log(logs.reduce((sum, each, c) => sum + ((c === across || c === up) === ofPair) * Math.exp(each[row]), 0));
    const auc = view.aucs[across][up];
    const between = logs[across].map((log, row) => log - logs[up][row]);
    const both = between.map((_, row) => total(row, true) - total(row, false));
    const { traces, x, y } = scatter(between, both, [a, b], sample);
    const layout = {
      xaxis: { range: extent(x), zeroline: false, title: { text: `Log-odds of ${names[a]} against ${names[b]}` } },
      yaxis: { range: extent(y), zeroline: false, title: { text: "Log-odds of these two against the rest" } },
      shapes: [rule({ x0: 0, x1: 0, y0: 0, y1: 1, yref: "paper" })],
    };
    return { traces, layout, text: auc ? `Between these two classes, the AUC is ${auc}.` : "" };
  }

  function rows({ across = 0, sample = -1 }, view) {
    const all = samples();
    const lanes = [...new Set(all.groups)].sort((a, b) => (a < 0) - (b < 0) || a - b);
    const y = all.groups.map((group, row) => lanes.indexOf(group) + 0.7 * (((row * 0.618034) % 1) - 0.5));
    const label = all.offered[across];
    const ticks = { tickvals: [...lanes.keys()], ticktext: lanes.map((group) => all.names[group] ?? "Not scored") };
    return {
      traces: points(view.values[across], y, all.few ? lanes : [label], sample),
      layout: {
        xaxis: { title: axisTitle(view, all.names[label]), range: view.range, zeroline: false },
        yaxis: { ...ticks, title: { text: all.grouping, standoff: 12 }, range: [lanes.length - 0.5, -0.5], showgrid: false, zeroline: false },
        shapes: view.boundary === null ? [] : [rule({ x0: view.boundary, x1: view.boundary, y0: 0, y1: 1, yref: "paper" })],
        height: 220 + lanes.length * (lanes.length > 6 ? 24 : 60),
      },
    };
  }

  VIEWS.separation = (values, view) => ({ affinities, contrast, rows })[view.form](values, view);
}
