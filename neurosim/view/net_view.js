// What is on show, and the controls that change it.

const SECONDS_PER_TRIAL = 1.5;

class NetView {
  constructor(root) {
    this.root = root;
    this.cards = [];
    this.timeline = new Timeline(this.find(".timeline"));
    this.listen();
  }

  /** Show what content.py describes, whose arrays are in `words`. */
  load(content, words) {
    this.content = content;
    this.captures = content.captures.map((described) => new Capture(described, words));
    this.find(".captures").hidden = this.captures.length < 2;
    this.find(".captures").replaceChildren(
      ...this.captures.map((capture) =>
        Object.assign(element("button", "", capture.name), { onclick: () => this.open(capture) }),
      ),
    );
    this.readColours();
    this.root.ariaBusy = false;
    this.open(this.captures.at(-1));
  }

  readColours() {
    readTheme();
    this.scales = new Map(this.content.scales.map(([name, scale]) => [name, new Scale(scale)]));
    this.weightScale = new Scale(this.content.weightScale);
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  get variable() {
    return this.find(".variable").value;
  }

  /** Show a capture at the same trial and cycle, with the same variable and unit if it has them. */
  open(capture) {
    const { variable, selected } = this;
    this.time = this.timeIn(capture);
    this.capture = capture;
    this.selected = selected?.unit < capture.layer(selected?.layer)?.size ? selected : undefined;
    [...this.find(".captures").children].forEach((button, i) => {
      button.ariaPressed = this.captures[i] === capture;
    });
    const same = (name) => [name, name];
    setOptions(this.find(".variable"), this.variablesOf(capture).map(same), variable);
    const raster = this.find(".raster-layer");
    setOptions(raster, [["", "none"], ...capture.layers.map(({ name }) => same(name))], raster.value);
    this.find(".notices").replaceChildren(...capture.notices.map((n) => element("p", "notice", n)));
    this.find(".gate-key").hidden = this.find(".held").hidden = !capture.tracks.some((track) => track.go);
    this.find(".weights-choice").hidden = this.find(".weight-key").hidden = !this.hasWeights();
    const layers = capture.layers.map(({ name, shape, labels, fromBottom }) => [name, shape, labels, fromBottom]);
    const layout = JSON.stringify([layers, capture.tracks.length, capture.notices.length]);
    if (layout === this.layout) {
      this.cards.forEach((card, i) => (card.layer = capture.layers[i]));
      return this.select(this.selected);
    }
    this.layout = layout;
    this.cards = capture.layers.map((layer) => this.makeCard(layer));
    this.find(".layers").replaceChildren(...this.cards.map((card) => card.root));
    this.hovered = undefined;
    this.arrange();
  }

  timeIn(capture) {
    const { capture: old, time } = this;
    return old ? capture.timeOf(old.trialAt(time), old.cycle[time]) : capture.trials[0].end - 1;
  }

  variablesOf(capture) {
    return capture.variables;
  }

  hasWeights() {
    return this.capture.projections.length > 0;
  }

  /** Select a unit, or let go of it. A finger cannot hover, so its tap on a weight only reads it. */
  choose(card, unit, byTouch) {
    const layer = card.layer.name;
    const again = this.selected?.layer === layer && this.selected.unit === unit;
    if (byTouch && card.weights.length && !again) return;
    this.select(again || unit === undefined ? undefined : { layer, unit });
  }

  makeCard(layer) {
    const card = new LayerCard(layer);
    card.canvas.onpointermove = card.canvas.onpointerdown = (event) => {
      // Noted here, as a click has rounded coordinates and may not say what made it.
      Object.assign(card, { pointed: card.unitAt(event), byTouch: event.pointerType === "touch" });
      this.hovered = { card, unit: card.pointed, x: event.clientX, y: event.clientY };
      this.showTip();
    };
    card.canvas.onpointerleave = ({ pointerType }) => {
      if (pointerType !== "touch") this.hideTip(); // a finger leaves as soon as it has tapped
    };
    card.canvas.onclick = () => this.choose(card, card.pointed, card.byTouch);
    card.canvas.onkeydown = ({ key }) => {
      if (key === "Enter" && layer.size) this.choose(card, 0, false);
    };
    return card;
  }

  /** Fit the layers into what the timeline and the controls leave of the window. */
  arrange() {
    const box = this.find(".layers");
    this.timeline.draw(this.content, this.capture, { name: "" }, this.raster());
    const others = this.root.offsetHeight - box.offsetHeight;
    const height = window.frameElement ? 760 : innerHeight;
    fitCards(this.cards, box, height - others - this.roomAbove());
    const dock = this.find(".dock");
    const overflows = box.offsetHeight + dock.offsetHeight + this.roomAbove() > height;
    dock.classList.toggle("sticky", overflows && !window.frameElement);
    this.select(this.selected);
  }

  roomAbove() {
    return 50;
  }

  raster() {
    const layer = this.capture.layer(this.find(".raster-layer").value);
    const activity = layer?.variables.get(this.variable);
    const scale = this.scales.get(this.variable);
    return activity && { name: `${layer.name} raster`, activity, scale, owner: layer.name };
  }

  select(selected) {
    const { capture, variable } = this;
    if (!capture) return;
    const directions = selected ? this.find(".direction").value.split(" ").filter(Boolean) : [];
    const scale = this.scales.get(variable);
    this.selected = selected;
    for (const card of this.cards) {
      const { name, size, variables } = card.layer;
      card.weights = capture.weights(card.layer, selected, directions);
      const notes = card.weights.map((w) => `${w.direction} ${this.weightScale.note(w.name)}`.trim());
      const plain = !size ? "no units" : variables.has(variable) ? scale.note(name) : `no ${variable}`;
      card.note.textContent = notes.length ? `weights ${notes.join(" | ")}` : plain;
      card.root.classList.toggle("weighted", notes.length > 0);
    }
    this.showKey(".activity-key", scale);
    this.showKey(".weight-key", this.weightScale);
    const layer = capture.layer(selected?.layer);
    const course = layer && {
      name: unitName(layer, selected.unit),
      values: capture.course(layer, variable, selected.unit),
      range: scale && [scale.low, scale.high].map((end) => end * (scale.factors.get(layer.name) ?? 1)),
    };
    this.timeline.draw(this.content, capture, course ?? { name: "click a unit" }, this.raster());
    this.find(".release").hidden = !course;
    this.find(".release").textContent = course ? `Let go of ${course.name}` : "";
    this.root.classList.toggle("selecting", Boolean(selected));
    this.seek(this.time);
  }

  showKey(selector, scale) {
    if (!scale) return;
    const [low, ramp, high] = this.find(selector).children;
    low.textContent = Number(scale.low.toPrecision(2));
    high.textContent = Number(scale.high.toPrecision(2));
    ramp.style.background = `linear-gradient(to right, ${scale.colours})`;
  }

  seek(wanted) {
    const { capture, variable, selected } = this;
    const time = (this.time = clamp(wanted, 0, capture.count - 1));
    for (const card of this.cards) {
      const { name, variables } = card.layer;
      const activity = variables.get(variable);
      const pictures = card.weights.map(({ name, values }) => (
        { valueOf: (unit) => values[unit], scale: this.weightScale, owner: name }
      ));
      if (activity && !pictures.length) {
        const valueOf = (unit) => activity[unit * capture.count + time];
        pictures.push({ valueOf, scale: this.scales.get(variable), owner: name });
      }
      card.draw(pictures, selected?.layer === name ? selected.unit : undefined);
    }
    const { number, label } = capture.trials[capture.trialAt(time)];
    const moment = this.find(".moment");
    moment.replaceChildren(
      element("strong", "", `${this.trialName(number)}${label && `: ${label}`}`),
      ` · ${capture.phases[capture.phase[time]]} · cycle ${capture.cycle[time]}`,
    );
    const held = this.find(".held");
    held.title = held.textContent = `Holding: ${this.timeline.held(time).join(" · ") || "–"}`;
    this.timeline.show(time, moment.textContent);
    this.showTip();
  }

  trialName(number) {
    return `Trial ${number} of ${this.capture.trialCount}`;
  }

  showTip() {
    const tip = this.find(".tip");
    const { card, unit, x, y } = this.hovered ?? {};
    tip.hidden = unit === undefined;
    if (tip.hidden) return;
    const line = (name, value) => element("div", "", name, " ", element("b", "", format(value)));
    tip.replaceChildren(
      element("strong", "", unitName(card.layer, unit)),
      line(this.variable, this.capture.course(card.layer, this.variable, unit)?.[this.time]),
      ...card.weights.map(({ name, values }) => line(name, values[unit])),
    );
    const right = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${clamp(x + 14, 0, right)}px`;
    tip.style.top = `${y > tip.offsetHeight + 16 ? y - tip.offsetHeight - 12 : y + 18}px`;
  }

  hideTip() {
    this.hovered = undefined;
    this.showTip();
  }

  play(on) {
    cancelAnimationFrame(this.frame);
    this.playing = this.find(".play").ariaPressed = on;
    if (!on) return;
    if (this.time === this.capture.count - 1) this.seek(0);
    let [last, owed] = [undefined, 0];
    const advance = (now) => {
      const { count, trials } = this.capture;
      const pace = Math.max(count / trials.length / SECONDS_PER_TRIAL, 3);
      owed += Math.min((now - (last ?? now)) / 1000, 0.2) * pace * this.find(".speed").value;
      if (owed >= 1) this.seek(this.time + Math.floor(owed));
      [last, owed] = [now, owed % 1];
      if (this.time === count - 1) this.play(false);
      else this.frame = requestAnimationFrame(advance);
    };
    this.frame = requestAnimationFrame(advance);
  }

  jump(time) {
    this.play(false);
    this.seek(time);
  }

  stepTrial(step) {
    const { capture, time } = this;
    this.jump(capture.timeOf(capture.trialAt(time) + step, capture.cycle[time]));
  }

  stepUnit(step) {
    const layer = this.capture.layer(this.selected?.layer);
    if (!layer) return;
    this.select({ layer: layer.name, unit: (this.selected.unit + step + layer.size) % layer.size });
  }

  /** What a key does, if anything. */
  action({ key, shiftKey }) {
    const { capture, captures, time } = this;
    const ends = capture.phaseEnds;
    const actions = {
      " ": () => this.play(!this.playing),
      ArrowLeft: () => this.jump(shiftKey ? (ends.findLast((t) => t < time) ?? 0) : time - 1),
      ArrowRight: () => this.jump(shiftKey ? (ends.find((t) => t > time) ?? time) : time + 1),
      ArrowUp: () => this.stepTrial(-1),
      ArrowDown: () => this.stepTrial(1),
      Home: () => this.jump(0),
      End: () => this.jump(capture.count - 1),
      Escape: () => this.select(undefined),
      "[": () => this.stepUnit(-1),
      "]": () => this.stepUnit(1),
      c: () => this.open(captures[(captures.indexOf(capture) + 1) % captures.length]),
      v: () => {
        const menu = this.find(".variable");
        menu.selectedIndex = (menu.selectedIndex + 1) % menu.length;
        menu.onchange();
      },
    };
    return actions[key.length === 1 ? key.toLowerCase() : key];
  }

  listen() {
    const { root } = this;
    this.find(".variable").onchange = () => this.select(this.selected);
    this.find(".direction").onchange = () => this.select(this.selected);
    this.find(".raster-layer").onchange = () => this.arrange();
    this.find(".play").onclick = () => this.play(!this.playing);
    this.find(".previous").onclick = () => this.stepTrial(-1);
    this.find(".next").onclick = () => this.stepTrial(1);
    this.find(".earlier").onclick = () => this.jump(this.time - 1);
    this.find(".later").onclick = () => this.jump(this.time + 1);
    this.find(".release").onclick = () => this.select(undefined);
    this.listenToScrubber();
    this.listenToKeys();
    addEventListener("scroll", () => this.hideTip());
    darkTheme.addEventListener("change", () => this.repaint());
    let width = root.clientWidth;
    new ResizeObserver(() => {
      if (width !== root.clientWidth && this.capture) requestAnimationFrame(() => this.arrange());
      width = root.clientWidth;
    }).observe(root);
    new ResizeObserver(() => {
      window.frameElement?.style.setProperty("height", `${document.body.offsetHeight + 4}px`);
    }).observe(document.body);
  }

  repaint() {
    this.readColours();
    this.select(this.selected);
  }

  /** A finger may mean to scroll, so it moves time only with a tap, or once it goes sideways. */
  listenToScrubber() {
    const { timeline } = this;
    const { scrubber } = timeline;
    let [start, dragging] = [undefined, false];
    scrubber.onpointerdown = (event) => {
      scrubber.setPointerCapture(event.pointerId);
      [start, dragging] = [event, event.pointerType !== "touch"];
      if (dragging) this.jump(timeline.timeAt(event));
    };
    scrubber.onpointermove = (event) => {
      if (!scrubber.hasPointerCapture(event.pointerId)) return;
      dragging ||= Math.abs(event.clientX - start.clientX) > 8 + Math.abs(event.clientY - start.clientY);
      if (dragging) this.jump(timeline.timeAt(event));
    };
    scrubber.onclick = (event) => this.jump(timeline.timeAt(event));
  }

  /** Keys work while the view fills the window. A control keeps its own if Tab led to it. */
  listenToKeys() {
    const { root } = this;
    let clicked;
    addEventListener("pointerdown", ({ target }) => {
      clicked = target.closest("label")?.control ?? target.closest("button, select, summary");
    });
    addEventListener("keydown", (event) => {
      const { target, key, metaKey, altKey, ctrlKey } = event;
      if (key === "Tab") clicked = undefined;
      const { top, bottom } = root.getBoundingClientRect();
      const inView = root.contains(target) || (top < innerHeight / 2 && bottom > innerHeight / 3);
      const own = target.matches("select") || (key === " " && target.matches("button, summary"));
      const taken = target.matches("input, textarea") || (own && target !== clicked);
      const shortcut = metaKey || altKey !== ctrlKey; // AltGr, which types [ and ], sets both
      const action = this.capture && inView && !taken && !shortcut && this.action(event);
      if (!action) return;
      event.preventDefault();
      if (target === clicked) root.focus({ preventScroll: true }); // or it would act as the key rises
      action();
      if (!target.isConnected) root.focus({ preventScroll: true });
    });
  }
}
