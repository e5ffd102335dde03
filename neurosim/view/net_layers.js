// A layer as a grid of cells in its true shape.

const MARGIN = 2; // room for the frame round the selected unit
const NARROWEST = 8; // of a cell, in pixels, before a row of them wraps

class LayerCard {
  constructor(layer) {
    this.layer = layer;
    this.weights = [];
    this.marks = [];
    this.canvas = element("canvas", "");
    Object.assign(this.canvas, { tabIndex: 0, role: "img", ariaLabel: layer.name });
    this.note = element("span", "note");
    this.root = element("div", "layer", element("h3", "", layer.name), this.canvas, this.note);
  }

  /** Choose the size of a cell: `side` pixels, or more for a label, or less for want of room. */
  fit(side, room) {
    let [poolRows, poolColumns, rows, columns] = this.layer.shape;
    this.poolSize = rows * columns;
    // A long row of units or of pools wraps, as a line of text does.
    if (rows === 1 && columns * NARROWEST > room - 2 * MARGIN) {
      const perLine = Math.max(1, Math.floor((room - 2 * MARGIN) / Math.max(side, NARROWEST)));
      rows = Math.ceil(columns / perLine);
      columns = Math.ceil(columns / rows);
    }
    this.grid = [rows, columns];
    if (poolRows === 1) {
      const perLine = Math.max(1, Math.floor(room / (columns * Math.min(side, 10) + 6)));
      poolRows = Math.ceil(poolColumns / perLine);
      poolColumns = Math.ceil(poolColumns / poolRows);
    }
    this.poolColumns = poolColumns;
    const pen = penFor(this.canvas, 1, 1);
    const text = this.layer.labels.reduce((w, label) => Math.max(w, pen.measureText(label).width), 0);
    const wanted = text || this.layer.size <= 8 ? Math.max(side, 22) : side;
    const gap = Math.min(6, room / poolColumns / 4);
    const widest = (room - 2 * MARGIN - gap * (poolColumns - 1)) / (poolColumns * columns || 1);
    const whole = (size) => (size > 3 ? Math.floor(size) : size);
    const forText = text && Math.min(text + 8, 80);
    const width = Math.min(Math.max(wanted, forText), widest, 640 / (poolRows * rows));
    const height = Math.max(Math.min(width, wanted), Math.min(wanted, 24, 72 / (poolRows * rows)));
    this.cell = [whole(width), whole(height)];
    this.pitch = [columns * this.cell[0] + gap, rows * this.cell[1] + gap];
    this.labelled = text > 0 && this.cell[0] >= Math.min(text, 80) * 0.6 && this.cell[1] >= 12;
    this.size = [poolColumns, poolRows].map((pools, i) => pools * this.pitch[i] - gap + 2 * MARGIN);
    this.pen = penFor(this.canvas, ...this.size);
  }

  /** The unit that is drawn in a place, counted from the top; and likewise a unit's place. */
  upright(unit) {
    if (!this.layer.fromBottom) return unit;
    const [poolRows, poolColumns, rows, columns] = this.layer.shape;
    const perPoolRow = poolColumns * rows * columns;
    const poolRow = Math.floor(unit / perPoolRow);
    const row = Math.floor(unit / columns) % rows;
    return unit + (poolRows - 1 - 2 * poolRow) * perPoolRow + (rows - 1 - 2 * row) * columns;
  }

  corner(place) {
    const { poolColumns } = this;
    const columns = this.grid[1];
    const [pool, within] = [Math.floor(place / this.poolSize), place % this.poolSize];
    const row = Math.floor(within / columns);
    return [
      MARGIN + (pool % poolColumns) * this.pitch[0] + (within % columns) * this.cell[0],
      MARGIN + Math.floor(pool / poolColumns) * this.pitch[1] + row * this.cell[1],
    ];
  }

  /** The unit under the pointer, if any. */
  unitAt({ clientX, clientY }) {
    const [rows, columns] = this.grid;
    const { left, top } = this.canvas.getBoundingClientRect();
    const [[poolX, x], [poolY, y]] = [clientX - left, clientY - top].map((offset, i) => [
      Math.floor((offset - MARGIN) / this.pitch[i]),
      Math.floor(((offset - MARGIN) % this.pitch[i]) / this.cell[i]),
    ]);
    const place = (poolY * this.poolColumns + poolX) * this.poolSize + y * columns + x;
    const inPool = Math.min(x, y) >= 0 && x < columns && y < rows && y * columns + x < this.poolSize;
    const inside = inPool && poolX < this.poolColumns;
    return inside && place < this.layer.size ? this.upright(place) : undefined;
  }

  /** Fill each cell with a slice per picture: its activity, or each of its weights. */
  draw(pictures, selectedUnit) {
    const { pen, layer } = this;
    const [width, height] = this.cell;
    const inset = Math.min(width, height) > 6 ? 1 : 0;
    const slice = (width - inset) / pictures.length;
    pen.clearRect(0, 0, ...this.size);
    for (let unit = 0; unit < layer.size; unit++) {
      const [x, y] = this.corner(this.upright(unit));
      let strong = false;
      pictures.forEach(({ valueOf, scale, owner }, i) => {
        const value = valueOf(unit);
        if (Number.isNaN(value)) return;
        strong ||= scale.isStrong(value, owner);
        pen.fillStyle = scale.colour(value, owner);
        pen.fillRect(x + inset + i * slice, y + inset, slice, height - inset);
      });
      if (this.labelled) {
        pen.fillStyle = strong ? colours.paper : colours.ink;
        pen.fillText(layer.labels[unit], x + width / 2 + 0.5, y + height / 2 + 1, width - 3);
      }
    }
    for (const [kind, units] of this.marks) for (const unit of units) this.mark(kind, unit);
    const [rows, columns] = this.grid;
    pen.lineWidth = 1;
    pen.strokeStyle = this.poolSize < layer.size ? colours.muted : colours.rule;
    for (let first = 0; first < layer.size; first += this.poolSize) {
      const [x, y] = this.corner(first);
      pen.strokeRect(x + 0.5, y + 0.5, columns * width, rows * height);
    }
    if (selectedUnit !== undefined) {
      const [x, y] = this.corner(this.upright(selectedUnit));
      pen.lineWidth = 3;
      pen.strokeStyle = "#f08c00";
      pen.strokeRect(x + 0.5, y + 0.5, width, height);
    }
  }

  /** Cross out a "lesioned" unit, frame a "clamped" one, and put a dot on a "drawn" one. */
  mark(kind, unit) {
    const { pen } = this;
    const [x, y] = this.corner(this.upright(unit));
    const [width, height] = this.cell;
    Object.assign(pen, { strokeStyle: colours.warm, fillStyle: colours.go, lineWidth: 1.5 });
    pen.beginPath();
    if (kind === "lesioned") {
      for (const [from, to] of [[0, height], [height, 0]]) {
        pen.moveTo(x + 1, y + from);
        pen.lineTo(x + width, y + to);
      }
    } else if (kind === "clamped") pen.rect(x + 2, y + 2, width - 3, height - 3);
    else {
      const radius = clamp(height / 6, 1.5, 4);
      pen.arc(x + radius + 2, y + radius + 2, radius, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: colours.paper, lineWidth: 1 }).fill();
    }
    pen.stroke();
  }
}

/** Give all cards the largest cells with which they fill their box to no more than `height`. */
function fitCards(cards, box, height) {
  for (const side of [44, 36, 30, 26, 22, 20, 18, 17, 16, 15, 14, 12, 10, 8, 6, 4]) {
    for (const card of cards) card.fit(side, box.clientWidth);
    const units = cards.reduce((sum, card) => sum + card.layer.size, 0);
    // Cells stay large enough to point at, unless there are very many.
    const least = box.clientWidth > 600 ? 10 : 12; // a phone is worked with a finger
    if (box.offsetHeight <= height || (side <= least && units * side * side < 400_000)) break;
  }
}
