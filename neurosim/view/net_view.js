// What is on show, and the controls that change it.

const SECONDS_PER_TRIAL = 1.5;

class NetView {
  constructor(root, content, words) {
    this.root = root;
    this.captures = content.captures.map((described) => new Capture(described, words));
    this.scales = new Map(content.scales.map(([name, scale]) => [name, new Scale(scale)]));
    this.weightScale = new Scale(content.weightScale);
    this.timeline = new Timeline(this.find(".timeline"), content);
    this.listen();
    this.open(this.captures.at(-1));
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  get variable() {
    return this.find(".variable").value;
  }

  /** Show a capture at the same trial and cycle, with the same variable and unit if it has them. */
  open(capture) {
    const { capture: old, variable, selected } = this;
    this.capture = capture;
    this.time = old
      ? capture.timeOf(old.trialAt(this.time), old.cycle[this.time])
      : capture.trials[0].end - 1;
    this.selected = selected?.unit < capture.layer(selected?.layer)?.size ? selected : undefined;
    [...this.find(".captures").children].forEach((button, i) => {
      button.ariaPressed = this.captures[i] === capture;
    });
    this.find(".variable").replaceChildren(
      ...capture.variables.map((name) => new Option(name, name, false, name === variable)),
    );
    this.find(".notices").replaceChildren(...capture.notices.map((n) => element("p", "notice", n)));
    this.find(".gate-key").hidden = !capture.tracks.some((track) => track.go);
    this.find(".weights-choice").hidden = !capture.projections.length;
    this.find(".weight-key").hidden = !capture.projections.length;
    this.cards = capture.layers.map((layer) => this.makeCard(layer));
    this.find(".layers").replaceChildren(...this.cards.map((card) => card.root));
    this.hovered = undefined;
    this.arrange();
  }

  makeCard(layer) {
    const card = new LayerCard(layer);
    const choose = (unit) => {
      const again = this.selected?.layer === layer.name && this.selected.unit === unit;
      this.select(again || unit === undefined ? undefined : { layer: layer.name, unit });
    };
    card.canvas.onpointermove = card.canvas.onpointerdown = (event) => {
      this.hovered = { card, unit: card.unitAt(event), x: event.clientX, y: event.clientY };
      this.showTip();
    };
    card.canvas.onpointerleave = ({ pointerType }) => {
      if (pointerType !== "touch") this.hideTip(); // a finger leaves as soon as it has tapped
    };
    card.canvas.onclick = (event) => choose(card.unitAt(event));
    card.canvas.onkeydown = ({ key }) => {
      if (key === "Enter" && layer.size) choose(0);
    };
    return card;
  }

  /** Fit the layers into what the timeline and the controls leave of the window. */
  arrange() {
    const box = this.find(".layers");
    this.timeline.draw(this.capture, { name: "" });
    const others = this.root.offsetHeight - box.offsetHeight;
    const height = window.frameElement ? 720 : innerHeight;
    fitCards(this.cards, box, height - others - 50);
    const dock = this.find(".dock");
    const overflows = box.offsetHeight + dock.offsetHeight > height && !window.frameElement;
    dock.classList.toggle("sticky", overflows && dock.offsetHeight < 0.42 * height);
    window.frameElement?.style.setProperty("height", `${document.body.offsetHeight + 4}px`);
    this.select(this.selected);
  }

  select(selected) {
    const { capture, variable } = this;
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
      range: [scale.low, scale.high].map((end) => end * (scale.factors.get(layer.name) ?? 1)),
    };
    this.timeline.draw(capture, course ?? { name: "click a unit" });
    this.root.classList.toggle("selecting", Boolean(selected));
    this.seek(this.time);
  }

  showKey(selector, scale) {
    if (!scale) return;
    const [low, ramp, high] = this.find(selector).children;
    low.textContent = format(scale.low);
    high.textContent = format(scale.high);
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
      element("strong", "", `Trial ${number} of ${capture.trialCount}${label && `: ${label}`}`),
      ` · ${capture.phases[capture.phase[time]]} · cycle ${capture.cycle[time]}`,
    );
    this.timeline.show(time, moment.textContent);
    this.showTip();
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
        this.select(this.selected);
      },
    };
    return actions[key.length === 1 ? key.toLowerCase() : key];
  }

  listen() {
    const { root, timeline } = this;
    this.find(".captures").hidden = this.captures.length < 2;
    this.find(".captures").append(
      ...this.captures.map((capture) =>
        Object.assign(element("button", "", capture.name), { onclick: () => this.open(capture) }),
      ),
    );
    this.find(".variable").onchange = () => this.select(this.selected);
    this.find(".direction").onchange = () => this.select(this.selected);
    this.find(".play").onclick = () => this.play(!this.playing);
    this.find(".previous").onclick = () => this.stepTrial(-1);
    this.find(".next").onclick = () => this.stepTrial(1);
    timeline.scrubber.onpointerdown = (event) => {
      timeline.scrubber.setPointerCapture(event.pointerId);
      this.jump(timeline.timeAt(event));
    };
    timeline.scrubber.onpointermove = (event) => {
      if (timeline.scrubber.hasPointerCapture(event.pointerId)) this.seek(timeline.timeAt(event));
    };
    root.onkeydown = (event) => {
      const { target, key, metaKey, altKey, ctrlKey } = event;
      const taken = target.matches("select") || (key === " " && target.matches("button"));
      const shortcut = metaKey || altKey !== ctrlKey; // AltGr, which types [ and ], sets both
      const action = !taken && !shortcut && this.action(event);
      if (!action) return;
      event.preventDefault();
      action();
      if (!target.isConnected) root.focus({ preventScroll: true });
    };
    addEventListener("scroll", () => this.hideTip());
    let width = root.clientWidth;
    new ResizeObserver(() => {
      if (width !== root.clientWidth) requestAnimationFrame(() => this.arrange());
      width = root.clientWidth;
    }).observe(root);
  }
}

const root = document.querySelector(".net-view");
const content = JSON.parse(root.querySelector("script").textContent);
new NetView(root, content, await unpack(content.packed));
root.ariaBusy = false;
if (root.closest(".alone") && window === top) root.focus({ preventScroll: true });
