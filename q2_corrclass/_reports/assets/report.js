// Draws the figures that the page's Python side put into FIGURES.
const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
};

for (const [name, figure] of Object.entries(FIGURES)) {
  const frame = document.getElementById(name);
  const plot = frame.querySelector(".plot");
  const layout = {
    height: 450,
    font: { family: "Helvetica, Arial, sans-serif", size: 13 },
    margin: { t: 30, r: 20, b: 50, l: 60 },
    hovermode: "closest",
    hoverlabel: { namelength: -1 },
    ...figure.layout,
  };
  for (const key of ["xaxis", "yaxis", ...Object.keys(layout)]) {
    if (/^[xy]axis/.test(key)) layout[key] = { automargin: true, ...layout[key] };
  }
  Plotly.newPlot(plot, figure.data, layout, CONFIG);

  frame.querySelectorAll("select").forEach((select, menu) => {
    select.autocomplete = "off"; // a restored choice would not match the plot
    select.addEventListener("change", () => {
      const option = figure.menus[menu].options[select.selectedIndex];
      Plotly.update(plot, option.data, option.layout);
    });
  });
  document.querySelector(`button[data-figure="${name}"]`).addEventListener("click", () => {
    Plotly.downloadImage(plot, { format: "svg", filename: name, width: null, height: null });
  });
}
