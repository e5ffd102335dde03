// The net view, with a running simulator in place of a recording.

const SIZES = ["cycle", "phase", "trial", "epoch"];

class LiveView extends NetView {
  constructor(page) {
    super(page.querySelector(".net-view"));
    Object.assign(this, { page, tool: "inspect" });
    page.classList.toggle("framed", Boolean(window.frameElement));
    this.link = new Link(() => this.look(), (reply, command) => this.receive(reply, command));
    const set = (address, text) => this.link.send("set", { address, text });
    this.parameters = new ParameterList(this.control("parameters"), this.control("more"), set);
    this.listenToControls();
    this.useTool("inspect");
    this.link.send();
  }

  control(name) {
    return this.page.querySelector(`.${name}`);
  }

  look() {
    return {
      variable: this.variable,
      ...this.selected,
      measure: this.control("measure").value,
      search: this.control("search").value,
      drawn: this.state?.version ?? "",
    };
  }

  async receive({ frame, error, file }, command) {
    if (error ? command !== "set" || !frame : command !== "look") this.complain(error);
    if (file) download(file);
    if (!frame) return;
    const words = frame.content && (await unpack(frame.content.packed));
    const { status, running } = this.state ?? {};
    // Time stays where the user has put it, until the simulator moves.
    this.hasMoved = frame.status !== status || running;
    this.state = frame;
    if (words) this.load(frame.content, words);
    else this.seek(this.time);
    this.showControls(frame);
    this.showLists(frame);
  }

  complain(text) {
    Object.assign(this.control("error"), { textContent: text ?? "", hidden: !text });
  }

  // Where it departs from a replay

  timeIn(capture) {
    return this.hasMoved ? capture.count - 1 : this.time;
  }

  variablesOf() {
    return this.state.variables;
  }

  hasWeights() {
    return true;
  }

  roomAbove() {
    return this.root.getBoundingClientRect().top + scrollY + 8;
  }

  trialName(number) {
    return `Trial ${number.toLocaleString("en")}`;
  }

  select(selected) {
    const isNew = JSON.stringify(selected) !== JSON.stringify(this.selected);
    super.select(selected);
    if (isNew) this.link.send();
  }

  seek(time) {
    for (const card of this.cards) {
      card.marks = this.state.marks.filter(([layer]) => layer === card.layer.name).map((mark) => mark.slice(1));
    }
    super.seek(time);
  }

  repaint() {
    super.repaint();
    this.showCurves();
  }

  action(event) {
    const size = SIZES[event.key - 1];
    if (size) return () => (event.repeat && this.link.pending) || this.link.send("step", { size });
    return event.key.toLowerCase() === "r" ? () => this.runOrStop() : super.action(event);
  }

  // Clicks on units

  makeCard(layer) {
    const card = super.makeCard(layer);
    for (const type of ["pointerdown", "pointermove"]) {
      card.canvas.addEventListener(type, (event) => {
        if (type === "pointerdown") card.stroke = new Set();
        const unit = card.unitAt(event);
        if (this.tool !== "draw" || !event.buttons || unit === undefined || !card.stroke) return;
        card.stroke.add(unit);
        card.mark("drawn", unit);
      });
    }
    return card;
  }

  choose(card, unit, byTouch) {
    const [layer, stroke] = [card.layer.name, [...(card.stroke ?? [])]];
    card.stroke = undefined;
    if (this.tool === "inspect") return super.choose(card, unit, byTouch);
    if (this.tool === "draw" && (stroke.length || unit !== undefined)) {
      this.link.send("draw", { layer, units: stroke.length ? stroke : [unit], value: this.level });
    } else if (unit !== undefined) this.intervene(layer, unit);
  }

  /** Text that is no number goes as it is, for Python to refuse by name. */
  numberIn(name) {
    const text = this.control(name).value.trim();
    return text && Number.isFinite(Number(text)) ? Number(text) : text;
  }

  get level() {
    return this.numberIn("level");
  }

  intervene(part, unit = null) {
    if (this.tool === "lesion") return this.link.send("lesion", { part, unit });
    const isSignal = this.state.parts.some(([name, kind]) => name === part && kind === "signal");
    const address = isSignal ? part : `${part}.${this.variable}`;
    this.link.send("clamp", { address, unit, value: this.level });
  }

  useTool(tool) {
    this.tool = tool;
    for (const button of this.control("tools").querySelectorAll("button")) {
      button.ariaPressed = button.value === tool;
    }
    this.control("level-choice").hidden = !["draw", "clamp"].includes(tool);
    this.control("whole").hidden = !["lesion", "clamp"].includes(tool);
    this.control("blank").hidden = tool !== "draw";
    this.page.classList.toggle("drawing", tool !== "inspect");
    if (this.state) this.showControls(this.state);
    if (tool !== "inspect") this.select(undefined); // weights would hide the activity
  }

  // The controls around it

  runOrStop() {
    this.link.send(this.state.running ? "stop" : "start");
  }

  showControls({ learn, running, status, seed, tasks, task, choices, own, parts }) {
    this.control("train").ariaPressed = learn && !own;
    this.control("test").ariaPressed = !learn && !own;
    this.control("run").textContent = running ? "Stop" : "Run";
    for (const each of this.page.querySelectorAll(".modes button, .run, [value=epoch]")) {
      each.disabled = !tasks.length;
    }
    this.control("status").textContent = status;
    if (seed !== this.seed) this.control("seed").value = this.seed = seed;
    this.control("task").hidden = tasks.length < 2;
    setOptions(this.control("task"), tasks.map((name) => [name, name]), task);
    const pick = this.control("pick");
    pick.hidden = !choices.length;
    pick.disabled = running;
    const rows = running ? [] : choices.map((label, row) => [`${row}`, label]);
    setOptions(pick, [["", "Pick a trial"], ...rows], "");
    const usable = parts.filter(([, kind]) => this.tool === "lesion" || kind !== "projection");
    setOptions(this.control("part"), usable.map(([name]) => [name, name]), this.control("part").value);
  }

  showLists({ changes, python, parameters, scores }) {
    this.parameters.show(parameters);
    this.showCurves();
    if (JSON.stringify(changes) !== this.changes) {
      this.changes = JSON.stringify(changes);
      const lines = changes.map(([key, summary]) => {
        const undo = Object.assign(element("button", "", "Undo"), { ariaLabel: `Undo ${summary}` });
        undo.onclick = () => this.link.send("undo", { key });
        return element("li", "", element("span", "", summary), undo);
      });
      this.control("changes").replaceChildren(...lines);
    }
    if (this.control("python").textContent !== python) this.control("python").textContent = python;
    if (!this.control("scores").closest("details").open) return;
    const line = (tag, texts) => element("tr", "", ...texts.map((text) => element(tag, "", text)));
    this.control("scores").replaceChildren(
      line("th", ["trial", "", ...(scores[0]?.[2].map(([name]) => name) ?? [])]),
      ...scores.toReversed().map(([number, label, values]) =>
        line("td", [number, label, ...values.map(([, value]) => format(value ?? NaN))]),
      ),
    );
  }

  showCurves() {
    const { measures, measure, runs } = this.state.curves;
    this.control("measure").closest("details").hidden = !measures.length;
    setOptions(this.control("measure"), measures.map((name) => [name, name]), measure);
    drawCurves(this.control("curve").firstChild, this.control("runs"), runs, this.content.series);
  }

  listenToControls() {
    const send = (command, values) => this.link.send(command, values);
    const onClick = {
      train: () => send("choose", { learn: true }),
      test: () => send("choose", { learn: false }),
      run: () => this.runOrStop(),
      restart: () => send("restart", { seed: this.numberIn("seed") }),
      "next-seed": () => send("restart", { seed: this.state.seed + 1 }),
      rest: () => send("rest"),
      blank: () => send("blank"),
      apply: () => this.intervene(this.control("part").value),
      error: () => this.complain(),
    };
    for (const [name, act] of Object.entries(onClick)) this.control(name).onclick = act;
    const groups = {
      steps: (size) => send("step", { size }),
      tools: (tool) => this.useTool(tool),
      exports: (kind) => send("export", { kind }),
    };
    for (const [name, act] of Object.entries(groups)) {
      this.control(name).onclick = ({ target }) => target.value && act(target.value);
    }
    this.control("task").onchange = ({ target }) => send("choose", { learn: this.state.learn, task: target.value });
    this.control("pick").onchange = ({ target }) => target.value && send("pick", { row: Number(target.value) });
    this.control("search").oninput = this.control("measure").onchange = this.find(".variable").onchange = () => send();
    for (const each of this.page.querySelectorAll("details")) {
      each.ontoggle = () => this.state && this.showLists(this.state);
    }
    addEventListener("resize", () => this.state && this.showCurves());
  }
}

function download({ name, base64 }) {
  const href = URL.createObjectURL(new Blob([bytesOf(base64)]));
  Object.assign(element("a", ""), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

new LiveView(document.querySelector(".live"));
