// The learning curves: a line for each run's training, and a ring for each test.

const PLOT = { height: 130, left: 34, right: 8, top: 8, bottom: 18 };

function drawCurves(canvas, legend, runs, series) {
  const width = canvas.parentElement.clientWidth;
  if (!width) return;
  const pen = penFor(canvas, width, PLOT.height);
  const all = runs.flatMap((run) => [...run.points, ...run.tests]);
  const last = Math.max(1, ...all.map(([epoch]) => epoch));
  const values = all.map(([, value]) => value);
  const low = Math.min(0, ...values);
  const high = Math.max(...values, low) > low ? Math.max(...values) : low + 1;
  const x = (epoch) => PLOT.left + (epoch / last) * (width - PLOT.left - PLOT.right);
  const y = (value) => PLOT.top + ((high - value) / (high - low)) * (PLOT.height - PLOT.top - PLOT.bottom);
  Object.assign(pen, { strokeStyle: colours.rule, fillStyle: colours.muted, textAlign: "right" });
  pen.strokeRect(x(0), y(high), x(last) - x(0), y(low) - y(high));
  for (const end of [low, high]) pen.fillText(Number(end.toPrecision(2)), x(0) - 4, y(end));
  pen.fillText(`epoch ${Math.round(last)}`, x(last), y(low) + 11);
  runs.forEach(({ points, tests }, i) => {
    const isCurrent = i === runs.length - 1;
    const colour = lineColour(series, runs[i].number);
    Object.assign(pen, { strokeStyle: colour, lineWidth: isCurrent ? 2 : 1 });
    pen.beginPath();
    for (const [epoch, value] of points) pen.lineTo(x(epoch), y(value));
    if (points.length === 1) pen.rect(x(points[0][0]) - 1, y(points[0][1]) - 1, 2, 2);
    for (const [epoch, value] of tests) {
      pen.moveTo(x(epoch) + 3, y(value));
      pen.arc(x(epoch), y(value), 3, 0, 2 * Math.PI);
    }
    pen.stroke();
  });
  legend.replaceChildren(
    ...runs.map(({ label, number, points, tests }) => {
      const swatch = element("i", "");
      swatch.style.background = lineColour(series, number);
      const ends = [[points, "epoch"], [tests, "test at"]]
        .filter(([each]) => each.length)
        .map(([each, word]) => ` · ${word} ${Math.round(each.at(-1)[0])}: ${format(each.at(-1)[1])}`);
      return element("li", "", swatch, label, element("span", "aside", ...ends));
    }),
  );
}
