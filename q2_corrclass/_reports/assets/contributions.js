// One sample's way from the baseline to its log-odds, a feature at a time.
VIEWS.contributions = ({ sample }, data) => {
  if (sample < 0) return { ...data.last, text: "No classified sample has that ID." };
  const shown = (value) => {
    if (data.zeroIsAbsent && (value === 0 || !data.unit)) return value ? "present" : "absent";
    return `${Number(value.toPrecision(2))}${data.unit}`;
  };
  const steps = data.features[sample].map((feature, place) => [
    `${data.names[feature]}: ${shown(data.values[sample][place])}`,
    data.parts[sample][place],
  ]);
  if (data.unshown) steps.push([`${data.unshown.toLocaleString("en")} other features`, data.others[sample]]);
  steps.push(["Remainder", data.remainder[sample]]);
  const [baseline, logOdds] = [data.baseline[sample], data.logOdds[sample]];
  const rows = [["Baseline", baseline], ...steps, ["<b>Log-odds</b>", logOdds]];
  const bars = (color) => ({ marker: { color } });
  const trace = {
    type: "waterfall",
    orientation: "h",
    measure: ["absolute", ...steps.map(() => "relative"), "absolute"],
    x: rows.map(([, value]) => value),
    y: rows.map((_, row) => row),
    text: rows.map(([, value]) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`),
    textposition: "outside",
    cliponaxis: false,
    hoverinfo: "skip",
    increasing: bars(data.colours.toward),
    decreasing: bars(data.colours.away),
    totals: bars(data.colours.neutral),
    connector: { line: { color: data.colours.neutral, width: 1 } },
  };
  let at = 0;
  const ends = [0, ...rows.slice(0, -1).map(([, value]) => (at += value))];
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const room = 0.12 * (high - low) || 1;
  const name = data.classes[data.toward[sample]];
  const probability = 1 / (1 + Math.exp(-logOdds));
  const sure = probability > 0.995 ? "above 0.99" : probability.toFixed(2);
  const doubt = data.unlike[sample] ? " (but unlike every class)" : "";
  const layout = {
    title: { text: `${data.samples[sample]}: ${name}, probability ${sure}${doubt}`, font: { size: 15 } },
    xaxis: { title: { text: `Log-odds of ${name}` }, range: [low - room, high + room] },
    yaxis: { tickvals: trace.y, ticktext: rows.map(([label]) => label), range: [rows.length - 0.5, -0.5], zeroline: false },
  };
  return (data.last = { traces: [trace], layout });
};
