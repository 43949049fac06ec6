"use strict";

const PRINT_WIDTH = 670;
const LATEX = { "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}",
                "<": "\\textless{}", ">": "\\textgreater{}" };

function chosenIn(section) {
  const selects = [...section.querySelectorAll("select")];
  return new Map(selects.map((select) => [select.dataset.column, select.value]));
}

function shows(choice, chosen) {
  return Object.entries(choice).every(([column, value]) => (chosen.get(column) ?? value) === value);
}

function showTable(figure, chosen) {
  const bodies = [...figure.querySelectorAll("tbody")];
  for (const body of bodies) body.hidden = !shows(JSON.parse(body.dataset.choice), chosen);
  return bodies.some((body) => !body.hidden);
}

function showChart(figure, chosen) {
  figure.spec ??= JSON.parse(figure.querySelector("script").textContent);
  const traces = figure.spec.traces.filter(([choice]) => shows(choice, chosen)).map(([, t]) => t);
  const plot = figure.querySelector(".plot");
  plot.hidden = !traces.length;
  if (traces.length) {
    const config = { responsive: true, displayModeBar: false };
    Plotly.react(plot, structuredClone(traces), structuredClone(figure.spec.layout), config);
  }
  return traces.length > 0;
}

function show(section) {
  const chosen = chosenIn(section);
  for (const figure of section.querySelectorAll("figure")) {
    const shown = (figure.matches(".chart") ? showChart : showTable)(figure, chosen);
    figure.querySelector(".nothing").hidden = shown;
  }
}

function visibleCells(figure) {
  const rows = figure.querySelectorAll("thead tr, tbody:not([hidden]) tr");
  return [...rows].map((row) => [...row.cells]);
}

function forExcel(figure) {
  const text = (cell) => {
    if (cell.matches("td.n")) return cell.textContent.replaceAll(",", "");
    return cell.textContent.replace(/\s+/g, " ").replace(/^ ?([=+\-@"])/, "'$1");
  };
  return visibleCells(figure).map((row) => row.map(text).join("\t")).join("\n");
}

function forLatex(figure) {
  const text = (cell) => cell.textContent.replace(/[\\~^<>&%$#_{}]/g, (c) => LATEX[c] ?? `\\${c}`);
  const [head, ...rows] = visibleCells(figure);
  const line = (row) => `${row.map(text).join(" & ").replace(/^[[*]/, "{$&}")} \\\\`;
  const sides = head.map((cell) => (cell.matches(".n") ? "r" : "l")).join("");
  return [`\\begin{tabular}{${sides}}`, "\\hline", line(head), "\\hline", ...rows.map(line),
          "\\hline", "\\end{tabular}", ""].join("\n");
}

function fileName(figure) {
  const title = figure.querySelector("figcaption span").textContent;
  return title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60);
}

function saveImage(figure, format) {
  const plot = figure.querySelector(".plot");
  const size = { width: 1000, height: figure.spec.layout.height, scale: format === "png" ? 2 : 1 };
  if (!plot.hidden) Plotly.downloadImage(plot, { format, filename: fileName(figure), ...size });
}

const TOOLS = {
  svg: (figure) => saveImage(figure, "svg"),
  png: (figure) => saveImage(figure, "png"),
  async copy(figure, button) {
    const copied = navigator.clipboard?.writeText(forExcel(figure)) ?? Promise.reject();
    button.textContent = await copied.then(() => "Copied", () => "Not allowed by this browser");
    setTimeout(() => (button.textContent = "Copy for Excel"), 1500);
  },
  latex(figure) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([forLatex(figure)], { type: "application/x-tex" }));
    link.download = `${fileName(figure)}.tex`;
    link.click();
  },
};

function setPlotWidth(width) {
  for (const plot of document.querySelectorAll(".js-plotly-plot")) {
    Plotly.relayout(plot, { width, autosize: width === null });
  }
}

document.addEventListener("change", (event) => show(event.target.closest("section")));
document.addEventListener("click", ({ target }) => {
  if (target.dataset?.tool) TOOLS[target.dataset.tool](target.closest("figure"), target);
});
window.addEventListener("beforeprint", () => setPlotWidth(PRINT_WIDTH));
window.addEventListener("afterprint", () => setPlotWidth(null));

(async () => {
  // One section at a time, so that the conclusions can be read while the charts are drawn.
  for (const section of document.querySelectorAll("section")) {
    show(section);
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.ready = "true";
})();
