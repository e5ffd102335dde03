// Trials, gate decisions, signals and the selected unit's time course, on one axis of time.

const HEIGHTS = { trials: 22, gate: 16, signal: 26, unit: 46 };
const AXIS = 38; // the timeline's padding on the right, which holds the ends of each row's scale

class Timeline {
  constructor(root, { series, trackRanges }) {
    this.series = series;
    this.ranges = new Map(trackRanges);
    this.names = root.querySelector(".names");
    this.scrubber = root.querySelector(".scrubber");
    this.canvas = root.querySelector("canvas");
    this.playhead = root.querySelector(".playhead");
  }

  /** Draw all that stays the same as time moves. */
  draw(capture, course) {
    this.capture = capture;
    this.rows = [
      { name: "trial", kind: "trials" },
      ...capture.tracks.map((track) => ({ ...track, kind: track.go ? "gate" : "signal" })),
      { ...course, kind: "unit" },
    ];
    this.names.replaceChildren(
      ...this.rows.map((row) => {
        row.readout = element("span", "value");
        const line = element("div", row.kind, element("span", "name", row.name), row.readout);
        line.style.height = `${HEIGHTS[row.kind]}px`;
        line.title = row.name;
        return line;
      }),
    );
    const height = this.names.offsetHeight;
    this.width = this.scrubber.clientWidth;
    const pen = penFor(this.canvas, this.width + AXIS, height + 4);
    this.drawTrials(pen, height);
    for (const row of this.rows) {
      if (row.kind === "gate") this.drawDecisions(pen, row);
      else if (row.values) this.drawLines(pen, row);
      pen.translate(0, HEIGHTS[row.kind]);
    }
    this.scrubber.ariaValueMax = capture.count - 1;
  }

  x(time) {
    return (time / this.capture.count) * this.width;
  }

  timeAt({ clientX }) {
    const share = (clientX - this.scrubber.getBoundingClientRect().left) / this.width;
    return Math.floor(share * this.capture.count);
  }

  drawTrials(pen, height) {
    this.capture.trials.forEach(({ start, end, label, number }, i) => {
      const width = this.x(end - start);
      pen.fillStyle = colours.blank;
      if (i % 2 === 0 && width > 3) pen.fillRect(this.x(start), 0, width, height);
      pen.fillStyle = colours.ink;
      const text = [label, `${number}`].find((t) => t && pen.measureText(t).width < 1.3 * width - 4);
      if (text) pen.fillText(text, this.x(start) + width / 2, HEIGHTS.trials / 2, width - 3);
    });
    const { phaseEnds } = this.capture;
    pen.fillStyle = colours.rule;
    for (const time of phaseEnds.length < this.width / 10 ? phaseEnds : []) {
      pen.fillRect(Math.round(this.x(time + 1)) - 1, HEIGHTS.trials - 4, 1, 4);
    }
  }

  drawDecisions(pen, { go, nogo }) {
    const y = HEIGHTS.gate / 2;
    const r = clamp(this.width / (go.length + nogo.length) / 3, 1.5, 5);
    pen.beginPath();
    for (const x of nogo.map((time) => this.x(time + 0.5))) {
      for (const slope of [-r / 2, r / 2]) {
        pen.moveTo(x - r / 2, y - slope);
        pen.lineTo(x + r / 2, y + slope);
      }
    }
    Object.assign(pen, { strokeStyle: colours.warm, fillStyle: colours.go, lineWidth: 1.2 });
    pen.stroke();
    pen.beginPath();
    for (const x of go.map((time) => this.x(time + 0.5))) {
      pen.moveTo(x, y - r);
      pen.lineTo(x + r, y + r);
      pen.lineTo(x - r, y + r);
    }
    pen.fill();
  }

  drawLines(pen, { name, values, kind, range = this.ranges.get(name) }) {
    const { count } = this.capture;
    const [low, high] = range;
    const y = (value) => HEIGHTS[kind] - 5 - ((value - low) / (high - low || 1)) * (HEIGHTS[kind] - 10);
    for (let line = 0; line * count < values.length; line++) {
      const path = new Path2D();
      values.subarray(line * count, (line + 1) * count).forEach((value, time) => {
        path.lineTo(this.x(time), y(Number.isFinite(value) ? value : 0));
        path.lineTo(this.x(time + 1), y(Number.isFinite(value) ? value : 0));
      });
      const colour = kind === "unit" ? "#f08c00" : this.series[line % this.series.length];
      Object.assign(pen, { strokeStyle: colour, fillStyle: `${colour}33`, lineWidth: 1.2 });
      pen.stroke(path);
      path.lineTo(this.width, y(0));
      path.lineTo(0, y(0));
      if (values.length === count) pen.fill(path);
    }
    pen.save();
    Object.assign(pen, { fillStyle: colours.muted, textAlign: "left", font: pen.font.replace("11", "9") });
    for (const end of range) pen.fillText(Number(end.toPrecision(2)), this.width + 4, y(end));
    pen.restore();
  }

  show(time, description) {
    const { count } = this.capture;
    this.playhead.style.left = `${this.x(time + 0.5)}px`;
    Object.assign(this.scrubber, { ariaValueNow: time, ariaValueText: description });
    for (const { values = [], readout } of this.rows) {
      const lines = Array.from({ length: values.length / count }, (_, i) => values[i * count + time]);
      readout.title = readout.textContent = lines.map(format).join(" ");
    }
  }
}
