// The ordination of subgroups: any grouping on any pair of axes, with one sample ringed.
VIEWS.ordination = ({ by, plane, sample }, data) => {
  const [across, down] = data.planes[plane];
  const { codes, names, markers } = data.groupings[by];
  const size = codes.length > 1000 ? 5 : 8;
  const marks = (rows, marker, more) => ({
    x: rows.map((row) => data.points[across][row]),
    y: rows.map((row) => data.points[down][row]),
    text: rows.map((row) => `${data.samples[row]}<br>${names[codes[row]]}`),
    mode: "markers",
    hoverinfo: "text",
    marker: { size, opacity: 0.8, ...marker },
    ...more,
  });
  const key = (name, marker) => ({ x: [null], y: [null], mode: "markers", name, marker });
  const counted = (name, rows) => `${name} (n = ${rows.length.toLocaleString("en")})`;

  const traces = [];
  if (data.backdrop[0].length) {
    const [x, y] = [data.backdrop[across], data.backdrop[down]];
    const marker = { color: "#dcdcdc", size: 4 };
    traces.push({ x, y, mode: "markers", hoverinfo: "skip", name: "training samples", marker });
  }
  const members = names.map(() => []);
  codes.forEach((code, row) => members[code].push(row));
  members.forEach((rows, code) => {
    if (!rows.length) return;
    const shown = rows.filter((row) => data.drawn[row] || row === sample);
    const [usual, unknown] = [0, 1].map((flag) => shown.filter((row) => data.unknown[row] === flag));
    const [name, marker, legendgroup] = [counted(names[code], rows), markers[code], `${code}`];
    traces.push({ ...(usual.length ? marks(usual, marker, { name }) : key(name, marker)), legendgroup });
    const cross = { color: marker.color, symbol: data.doubtful, size: size + 1, line: { width: 1.5 } };
    if (unknown.length) traces.push(marks(unknown, cross, { legendgroup, showlegend: false }));
  });
  const unknown = data.unknown.filter(Boolean);
  const cross = { color: "#555", symbol: data.doubtful, line: { width: 1.5 } };
  if (unknown.length) traces.push(key(counted("unknown, in any group", unknown), cross));
  if (sample >= 0) {
    const ring = { color: "#000", symbol: "circle-open", size: 22, opacity: 1, line: { width: 2.5 } };
    traces.push(marks([sample], ring, { name: "the sample found" }));
  }
  const axis = (number) => ({ title: { text: data.titles[number] }, zeroline: false });
  const legend = { itemsizing: "constant", tracegroupgap: 0 };
  return { traces, layout: { xaxis: axis(across), yaxis: axis(down), legend } };
};
