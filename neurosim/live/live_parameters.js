// The list of parameters. Its rows last from frame to frame, so that typing is not disturbed.

class ParameterList {
  /** `set` takes an address and a text, and gives the reply. */
  constructor(root, note, set) {
    Object.assign(this, { root, note, set, rows: new Map() });
  }

  show({ rows, more }) {
    const addresses = JSON.stringify(rows.map((row) => row.address));
    if (addresses !== this.addresses) {
      this.addresses = addresses;
      this.rows = new Map(rows.map((row) => [row.address, this.makeRow(row)]));
      this.root.replaceChildren(...[...this.rows.values()].map(({ line }) => line));
    }
    for (const { address, value } of rows) {
      const row = this.rows.get(address);
      if (!row.isEdited) row.field.value = value;
    }
    const none = rows.length ? "" : "None to list. Search for a part, a name or a word.";
    this.note.textContent = more ? `And ${more} more. Narrow the search.` : none;
  }

  makeRow({ address, text, bounds, choices, count }) {
    const field = element(choices.length ? "select" : "input", "");
    field.append(...choices.map((choice) => new Option(choice)));
    Object.assign(field, { ariaLabel: address, placeholder: "various", spellcheck: false });
    const refusal = element("small", "refusal");
    refusal.role = "alert";
    const about = [count > 1 && `All ${count}.`, text, bounds && `(${bounds})`].filter(Boolean).join(" ");
    const line = element("div", "parameter", element("span", "", address), field, element("small", "", about), refusal);
    const row = { line, field, isEdited: false };
    field.oninput = () => (row.isEdited = true);
    field.onchange = async () => {
      row.isEdited = false;
      const { error = "" } = await this.set(address, field.value);
      field.ariaInvalid = Boolean(error);
      refusal.textContent = error;
    };
    field.onblur = () => (row.isEdited = false);
    field.onkeydown = ({ key }) => key === "Enter" && field.matches("input") && field.blur();
    return row;
  }
}
