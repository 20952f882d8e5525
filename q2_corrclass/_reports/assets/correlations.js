// Two groups' correlations and their difference, in three panels that zoom together.
VIEWS.correlations = ({ groups = 0 }, { views, labels, hovers, colours }) => {
  const view = views[groups];
  const [a, b] = view.groups;
  const places = view.features.map((_, place) => place);
  function matrix(cell, diagonal = null) {
    const rows = places.map(() => places.map(() => diagonal));
    view.ends[0].forEach((i, pair) => {
      const j = view.ends[1][pair];
      rows[i][j] = rows[j][i] = cell(pair, i, j);
    });
    return rows;
  }
  const difference = (pair) => view.r[1][pair] - view.r[0][pair];
  const hovertext = matrix(
    (pair, i, j) =>
      `${hovers[view.features[i]]}<br>and ${hovers[view.features[j]]}<br>` +
      `r in ${a}: ${view.r[0][pair]}<br>r in ${b}: ${view.r[1][pair]}<br>q: ${view.q[pair]}`,
    ""
  );
  const panels = [(pair) => view.r[0][pair], (pair) => view.r[1][pair], difference];
  const traces = panels.map((cell, panel) => ({
    type: "heatmap",
    z: matrix(cell),
    xaxis: `x${panel + 1}`,
    coloraxis: panel < 2 ? "coloraxis" : "coloraxis2",
    hovertext,
    hoverinfo: "text",
    hoverongaps: false,
  }));
  const [one, other] = view.ends.map((ends) => ends.filter((_, pair) => view.marked[pair]));
  const marker = { size: 4, color: "#000", line: { color: "#fff", width: 0.5 } };
  traces.push({ x: [...one, ...other], y: [...other, ...one], xaxis: "x3", mode: "markers", marker, hoverinfo: "skip" });

  const range = [-0.5, places.length - 0.5];
  const ticktext = view.features.map((feature) => labels[feature]);
  const axis = { tickvals: places, ticktext, ticks: "", tickfont: { size: 10 }, showgrid: false, zeroline: false };
  const reach = Math.max(0.1, Math.ceil(10 * Math.max(...view.q.map((_, pair) => Math.abs(difference(pair))))) / 10);
  const bar = (text, x) => ({
    title: { text, side: "top", font: { size: 11 } },
    tickfont: { size: 10 },
    ...{ orientation: "h", x, y: 1.1, yanchor: "bottom", len: 0.3, thickness: 10, nticks: 5 },
  });
  const layout = {
    height: 420 + Math.min(190, 5 * Math.max(...ticktext.map((text) => text.length))),
    margin: { t: 100, r: 10, b: 20, l: 40 },
    showlegend: false,
    plot_bgcolor: "#d9d9d9",
    yaxis: { ...axis, range: [...range].reverse() },
    coloraxis: { colorscale: colours.r, cmin: -1, cmax: 1, colorbar: bar("Correlation, r", 0.33) },
    coloraxis2: {
      colorscale: [[0, colours.lower], [0.5, "#f7f7f7"], [1, colours.higher]],
      ...{ cmin: -reach, cmax: reach, colorbar: bar("Difference in r", 0.84) },
    },
    annotations: [a, b, `${b}${a.length + b.length > 32 ? "<br>" : " "}− ${a}`].map((text, panel) => ({
      ...{ text, x: 0.16 + 0.34 * panel, y: 1, xref: "paper", yref: "paper", font: { size: 12 } },
      ...{ xanchor: "center", yanchor: "bottom", showarrow: false },
    })),
  };
  ["xaxis", "xaxis2", "xaxis3"].forEach((name, panel) => {
    const domain = [0.34 * panel, 0.34 * panel + 0.32];
    layout[name] = { ...axis, range, domain, anchor: "y", tickangle: -90, ...(panel && { matches: "x" }) };
  });
  return { traces, layout };
};
