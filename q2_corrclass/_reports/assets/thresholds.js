// Sensitivity, specificity and predictive values at the cut-off and prevalence that the reader chooses.
VIEWS.thresholds = ({ positive, cutoff, prevalence }, { classes, colours }) => {
  const { name, label, members, others } = classes[positive];
  const steps = members.length - 1;
  const [at, fraction] = [Math.round(cutoff * steps), prevalence / 100];
  const sensitivity = members.map((called) => called / members[0]);
  const specificity = others.map((called) => 1 - called / others[0]);
  const part = (right, wrong) => (right + wrong > 0 ? right / (right + wrong) : null);
  const curves = {
    Sensitivity: sensitivity,
    Specificity: specificity,
    "Positive predictive value": sensitivity.map((s, i) => part(fraction * s, (1 - fraction) * (1 - specificity[i]))),
    "Negative predictive value": sensitivity.map((s, i) => part((1 - fraction) * specificity[i], fraction * (1 - s))),
  };
  const percent = (value) => (value === null ? "not defined" : `${(100 * value).toFixed(1)}%`);
  const [se, sp, ppv, npv] = Object.values(curves).map((curve) => percent(curve[at]));
  return {
    traces: Object.entries(curves).map(([title, y], index) => ({
      x: y.map((_, i) => i / steps),
      y,
      name: index < 2 ? title : `${title} at ${prevalence}%`,
      mode: "lines",
      line: { color: colours[index], dash: index < 2 ? "solid" : "dot" },
      hovertemplate: "%{y:.1%} at %{x}",
    })),
    layout: {
      xaxis: { title: { text: `Cut-off on the probability of ${label}` }, range: [0, 1] },
      shapes: [{ type: "line", x0: cutoff, x1: cutoff, y0: 0, y1: 1, yref: "paper", line: { color: "#8c8c8c", dash: "dash" } }],
    },
    text:
      `Calling ${name} from ${cutoff} up: sensitivity ${se} (${members[at]} of ${members[0]}), ` +
      `specificity ${sp} (${others[0] - others[at]} of ${others[0]}). At a prevalence of ${prevalence}%, ` +
      `the positive predictive value is ${ppv} and the negative ${npv}.`,
  };
};
