// One feature's values in each class: a box of quartiles, and the samples strewn over it.
VIEWS["feature-values"] = ({ feature }, { features, samples, styles }) => {
  const { axis, places, quartiles } = features[feature];
  const strewn = (row) => (_, index) => row + 0.6 * (((index * 0.618034) % 1) - 0.5);
  const traces = places.flatMap((x, row) => {
    const [q1, median, q3] = quartiles[row].map((value) => [value]);
    const box = { type: "box", orientation: "h", y: [row], q1, median, q3, width: 0.75 };
    const line = { color: styles[row].color, width: 1.5 };
    const marker = { ...styles[row], size: 5, opacity: 0.55 };
    return [
      { ...box, line, fillcolor: "rgba(0,0,0,0)", hoverinfo: "skip" },
      { x, y: x.map(strewn(row)), mode: "markers", marker, text: samples[row], hoverinfo: "text" },
    ];
  });
  return { traces, layout: { xaxis: axis } };
};
