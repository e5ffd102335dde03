// The page's data, and the helpers that the other scripts share.

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** Undo packing.py: inflate, put the bytes back together, and add up the differences. */
async function unpack(text) {
  const stream = new Blob([bytesOf(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const n = planes.length / 4;
  const words = new Uint32Array(n);
  for (let i = 0, sum = 0; i < n; i++) {
    const step = planes[i] | (planes[n + i] << 8) | (planes[2 * n + i] << 16);
    words[i] = sum = (sum + (step | (planes[3 * n + i] << 24))) | 0;
  }
  return words;
}

class Scale {
  constructor({ low, high, colours, factors }) {
    Object.assign(this, { low, high, factors: new Map(factors), channels: colours.map(themed) });
    this.colours = this.channels.map((channels) => `rgb(${channels})`);
  }

  index(value, owner) {
    const share = (value / this.factors.get(owner) - this.low) / (this.high - this.low);
    return Math.round(clamp(share, 0, 1) * (this.colours.length - 1));
  }

  colour(value, owner) {
    return this.colours[this.index(value, owner)];
  }

  /** Whether its colour is nearer to the ink's than to the paper's. */
  isStrong(value, owner) {
    const zero = Math.max(this.low, 0);
    return Math.abs(value / this.factors.get(owner) - zero) > 0.55 * (this.high - zero);
  }

  note(owner) {
    return (this.factors.get(owner) ?? 1) !== 1 ? `×${this.factors.get(owner)}` : "";
  }
}

/** One recording. Its arrays hold all the samples of the first unit, then those of the next. */
class Capture {
  constructor(described, words) {
    const integers = (span) => words.subarray(...span);
    const reals = (span) => new Float32Array(words.buffer).subarray(...span);
    Object.assign(this, described);
    this.phase = integers(described.phase);
    this.cycle = integers(described.cycle);
    this.layers = described.layers.map((layer) => ({
      ...layer,
      poolWord: described.poolWord,
      size: layer.shape.reduce((a, b) => a * b),
      variables: new Map(layer.variables.map(([name, span]) => [name, reals(span)])),
    }));
    this.tracks = described.tracks.map((track) => ({ ...track, values: reals(track.values) }));
    this.projections = described.projections.map((projection) => ({
      ...projection,
      sender: integers(projection.sender),
      receiver: integers(projection.receiver),
      weight: reals(projection.weight),
    }));
    this.variables = [...new Set(this.layers.flatMap((layer) => [...layer.variables.keys()]))];
    this.trials.forEach((trial, i) => (trial.end = this.trials[i + 1]?.start ?? this.count));
    this.phaseEnds = [...this.cycle.keys()].filter(
      (t) => this.phase[t + 1] !== this.phase[t] || this.cycle[t + 1] <= this.cycle[t],
    );
  }

  layer(name) {
    return this.layers.find((layer) => layer.name === name);
  }

  trialAt(time) {
    return this.trials.findLastIndex((trial) => trial.start <= time);
  }

  /** The sample of a trial that is nearest to a cycle. */
  timeOf(trialIndex, cycle) {
    const { start, end } = this.trials[clamp(trialIndex, 0, this.trials.length - 1)];
    const later = this.cycle.subarray(start, end).findIndex((each) => each >= cycle);
    return later < 0 ? end - 1 : start + later;
  }

  course(layer, variable, unit) {
    return layer.variables.get(variable)?.subarray(unit * this.count, (unit + 1) * this.count);
  }

  /** For each projection between a layer and the selected unit, a weight per unit of the layer. */
  weights(layer, selected, directions) {
    // Both ways at once, borrowed weights would be there twice.
    const projections = this.projections.filter((each) => !each.borrowed || directions.length < 2);
    const ends = {
      in: ["source", "target", "sender", "receiver"],
      out: ["target", "source", "receiver", "sender"],
    };
    return directions.flatMap((direction) => {
      const [here, there, units, others] = ends[direction];
      return projections
        .filter((each) => each[here] === layer.name && each[there] === selected.layer)
        .map((projection) => {
          const values = new Float32Array(layer.size).fill(NaN);
          projection[others].forEach((other, k) => {
            if (other === selected.unit) values[projection[units][k]] = projection.weight[k];
          });
          return { name: projection.name, direction, values };
        });
    });
  }
}

function unitName(layer, unit) {
  const poolSize = layer.shape[2] * layer.shape[3];
  const pooled = poolSize > 1 && poolSize < layer.size;
  const pool = pooled ? `, ${layer.poolWord} ${Math.floor(unit / poolSize) + 1}` : "";
  return `${layer.name} ${layer.labels[unit] ?? `unit ${unit}`}${pool}`;
}

function format(value) {
  if (value === undefined || Number.isNaN(value)) return "–";
  if (value !== 0 && Math.abs(value) < 1e-3) return value.toExponential(3);
  return String(Number(value.toPrecision(4)));
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Make an element. Text goes in as text, never as markup. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Give a menu these [value, text] pairs. An open menu would close, so equal ones are left alone. */
function setOptions(menu, pairs, value) {
  const wanted = JSON.stringify(pairs);
  if (menu.pairs !== wanted) menu.replaceChildren(...pairs.map(([v, text]) => new Option(text, v)));
  menu.pairs = wanted;
  if (menu.value !== value && pairs.some(([each]) => each === value)) menu.value = value;
}

/** Size a canvas in CSS pixels, which also clears it, and return its pen. */
function penFor(canvas, width, height) {
  canvas.width = Math.ceil(width * devicePixelRatio);
  canvas.height = Math.ceil(height * devicePixelRatio);
  canvas.style.width = `${canvas.width / devicePixelRatio}px`;
  canvas.style.height = `${canvas.height / devicePixelRatio}px`;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  return pen;
}

const darkTheme = matchMedia("(prefers-color-scheme: dark)");
const colours = {};

function readTheme() {
  for (const name of ["paper", "ink", "muted", "rule", "blank", "accent", "warm", "go"]) {
    colours[name] = getComputedStyle(document.body).getPropertyValue(`--${name}`);
  }
}

/** In a dark theme, turn a colour's lightness over and keep its hue, so that strong is bright. */
function themed(channels) {
  if (!darkTheme.matches) return channels;
  const shift = 255 - Math.max(...channels) - Math.min(...channels);
  return channels.map((channel) => Math.round(24 + 0.9 * (channel + shift)));
}

/** The colour of one of several lines. The palette's black would vanish in a dark theme. */
function lineColour(series, index) {
  return series[index % series.length].replace("#000000", colours.ink);
}
