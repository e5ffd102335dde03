// Trials, gate decisions, signals and the selected unit's time course, on one axis of time.

const HEIGHTS = { trials: 22, gate: 18, signal: 22, unit: 36, raster: 64 };
const AXIS = 38; // the timeline's padding on the right, which holds the ends of each row's scale

class Timeline {
  constructor(root) {
    this.names = root.querySelector(".names");
    this.scrubber = root.querySelector(".scrubber");
    this.canvas = root.querySelector("canvas");
    this.playhead = root.querySelector(".playhead");
  }

  /** Draw all that stays the same as time moves. */
  draw({ series, trackRanges }, capture, course, raster) {
    Object.assign(this, { capture, series, ranges: new Map(trackRanges) });
    this.rows = [
      { name: "trial", kind: "trials" },
      { ...course, kind: "unit" },
      ...(raster ? [{ ...raster, kind: "raster" }] : []),
      ...capture.tracks.map((track) => ({ ...track, kind: track.go ? "gate" : "signal" })),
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
      if (row.kind === "gate") this.drawGate(pen, row);
      else if (row.kind === "raster") this.drawRaster(pen, row);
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
    const { trials } = this.capture;
    const fits = ({ start, end, label }) => pen.measureText(label).width < 1.4 * this.x(end - start) - 4;
    // Labels or numbers, never both. A trial at either end may be cut short, and so has no say.
    const whole = trials.length > 2 ? trials.slice(1, -1) : trials.slice(0, 1);
    const labelled = whole.some(({ label }) => label) && whole.every(fits);
    pen.fillStyle = colours.blank;
    trials.forEach(({ start, end }, i) => {
      if (i % 2 === 0 && this.x(end - start) > 3) pen.fillRect(this.x(start), 0, this.x(end - start), height);
    });
    pen.fillStyle = colours.ink;
    let free = 0;
    trials.forEach((trial) => {
      const [left, width] = [this.x(trial.start), this.x(trial.end - trial.start)];
      const [middle, half] = [left + width / 2, pen.measureText(trial.number).width / 2];
      if (labelled && fits(trial)) pen.fillText(trial.label, middle, HEIGHTS.trials / 2, width - 3);
      if (!labelled && middle - half >= free && middle + half <= this.width) {
        pen.fillText(trial.number, middle, HEIGHTS.trials / 2);
        free = middle + half + 12;
      }
    });
    const { phaseEnds } = this.capture;
    pen.fillStyle = colours.rule;
    for (const time of phaseEnds.length < this.width / 10 ? phaseEnds : []) {
      pen.fillRect(Math.round(this.x(time + 1)) - 1, HEIGHTS.trials - 4, 1, 4);
    }
  }

  /** A bar for each thing that the stripe holds, the decisions, and the share that are Go. */
  drawGate(pen, { go, nogo, holds }) {
    const y = HEIGHTS.gate / 2;
    pen.save();
    pen.textAlign = "left";
    for (const [start, end, label] of holds) {
      const [left, width] = [this.x(start + 0.5), this.x(end - start - 0.5)];
      pen.fillStyle = `${colours.go}38`;
      pen.fillRect(left, 2, width - 1, HEIGHTS.gate - 4);
      pen.fillStyle = colours.ink;
      const next = nogo.find((time) => time > start && time < end) ?? end;
      const room = this.x(next - start) - 12;
      if (pen.measureText(label).width < 1.4 * room) pen.fillText(label, left + 7, y + 1, room);
    }
    pen.restore();
    const decisions = go.length + nogo.length;
    if (decisions) this.annotate(pen, `${Math.round((100 * go.length) / decisions)}%`, y);
    this.drawDecisions(pen, go, nogo, y);
  }

  annotate(pen, text, y) {
    pen.save();
    Object.assign(pen, { fillStyle: colours.muted, textAlign: "left", font: pen.font.replace("11", "9") });
    pen.fillText(text, this.width + 4, y);
    pen.restore();
  }

  /** A row of pixels per unit, from the top, and a column per sample. */
  drawRaster(pen, { activity, scale, owner }) {
    const { count } = this.capture;
    if (!activity.length) return;
    const image = new ImageData(count, activity.length / count);
    activity.forEach((value, i) => {
      if (Number.isNaN(value)) return;
      image.data.set(scale.channels[scale.index(value, owner)], 4 * i);
      image.data[4 * i + 3] = 255;
    });
    const { width, height } = image;
    const canvas = Object.assign(element("canvas", ""), { width, height });
    canvas.getContext("2d").putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = height > HEIGHTS.raster || width > this.width;
    pen.drawImage(canvas, 0, 2, this.width, HEIGHTS.raster - 4);
  }

  drawDecisions(pen, go, nogo, y) {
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
      const colour = kind === "unit" ? "#f08c00" : lineColour(this.series, line);
      Object.assign(pen, { strokeStyle: colour, fillStyle: `${colour}33`, lineWidth: 1.2 });
      pen.stroke(path);
      path.lineTo(this.width, y(clamp(0, low, high)));
      path.lineTo(0, y(clamp(0, low, high)));
      if (values.length === count) pen.fill(path);
    }
    for (const end of range) this.annotate(pen, Number(end.toPrecision(2)), y(end));
  }

  /** What each stripe holds at a time, in words. */
  held(time) {
    return this.rows.flatMap(({ name, holds = [] }) =>
      holds.filter(([start, end]) => start <= time && time < end).map((span) => `${name} since ${span[2]}`),
    );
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
