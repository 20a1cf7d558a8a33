// Draws each <canvas data-chart> with Chart.js, in the stylesheet's colours.

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const axis = (text, rest) => ({
  title: { display: true, text }, grid: { color: colour("line") }, border: { display: false }, ...rest,
});

const budgetLine = {
  id: "budget",
  beforeDatasetsDraw({ ctx, chartArea: { top, bottom, left }, scales }) {
    const x = scales.x.getPixelForValue(1);
    ctx.save();
    ctx.fillStyle = colour("good-soft");
    ctx.globalAlpha = 0.5;
    ctx.fillRect(left, top, x - left, bottom - top);
    ctx.globalAlpha = 1;
    ctx.strokeStyle = ctx.fillStyle = colour("good");
    ctx.setLineDash([5, 4]);
    ctx.beginPath();
    ctx.moveTo(x, top);
    ctx.lineTo(x, bottom);
    ctx.stroke();
    ctx.font = `600 12px ${Chart.defaults.font.family}`;
    ctx.textAlign = "right";
    ctx.fillText("Budget", x - 8, bottom - 10);
    ctx.restore();
  },
};

const charts = {
  spread: (bins) => ({
    type: "bar",
    data: {
      labels: bins.map((_, at) => `${at * 10}–${at * 10 + 10}`),
      datasets: [{ label: "Learners", data: bins, backgroundColor: colour("bar"), borderRadius: 4 }],
    },
    options: {
      scales: {
        x: axis("Mark, in percent", { grid: { display: false } }),
        y: axis("Learners", { ticks: { precision: 0, maxTicksLimit: 6 } }),
      },
    },
  }),
  standings: ({ x, y, points }) => {
    const figure = (value, { percent, budget }) =>
      percent ? `${(value * 100).toFixed(2)}%` : `${+value.toPrecision(4)}${budget ? "×" : ""}`;
    const label = ({ raw }) => `${raw.who}: ${figure(raw.y, y)}, ${figure(raw.x, x)}`;
    return {
      type: "scatter",
      data: {
        datasets: [{
          data: points,
          pointRadius: 5,
          clip: false,
          backgroundColor: points.map((point) => colour(x.budget && point.x > 1 ? "warm" : "bar")),
          borderColor: colour("card"),
        }],
      },
      options: {
        scales: { x: metricAxis(x, points.map(({ x }) => x)), y: metricAxis(y, points.map(({ y }) => y)) },
        plugins: { tooltip: { callbacks: { label } } },
      },
      plugins: x.budget ? [budgetLine] : [],
    };
  },
};

function metricAxis({ title, budget, percent }, values) {
  if (budget) {
    const powers = values.map(Math.log2);
    const low = Math.floor(Math.min(-1, ...powers) - 0.1), high = Math.ceil(Math.max(1, ...powers));
    const ticks = Array.from({ length: high - low + 1 }, (_, at) => ({ value: 2 ** (low + at) }));
    return axis(title, {
      type: "logarithmic",
      min: 2 ** low,
      max: 2 ** high,
      afterBuildTicks: (scale) => { scale.ticks = ticks; },
      ticks: { callback: (value) => value < 1 ? `1/${1 / value}` : `${value}×` },
    });
  }
  if (!percent) return axis(title, { grace: "5%", ticks: { maxTicksLimit: 7 } });
  return axis(title, {
    suggestedMin: Math.max(0, Math.min(...values) - 0.01),
    suggestedMax: Math.min(1, Math.max(...values) + 0.01),
    ticks: { format: { style: "percent", maximumFractionDigits: 2 }, maxTicksLimit: 7 },
  });
}

function draw() {
  Object.assign(Chart.defaults, { color: colour("quiet"), maintainAspectRatio: false, animation: false });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.plugins.legend.display = false;
  for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, charts[canvas.dataset.chart](JSON.parse(canvas.dataset.values)));
  }
}
document.fonts.ready.then(draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
