// Sends commands to Python one at a time, through the notebook or else to the server.

async function post(request) {
  const response = await fetch(location.href, { method: "POST", body: request });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

class Link {
  /** `look` says what the page is looking at, and `show` gets each reply. */
  constructor(look, show) {
    Object.assign(this, { look, show, last: Promise.resolve(), pending: 0 });
    this.ask = window.frameElement?.ask ?? post;
  }

  send(command = "look", values = {}) {
    clearTimeout(this.timer);
    this.pending++;
    const done = this.last.then(() => this.exchange(command, values)).finally(() => this.pending--);
    this.last = done.catch(reportError);
    return done;
  }

  async exchange(command, values) {
    let reply;
    try {
      reply = JSON.parse(await this.ask(JSON.stringify({ do: command, with: values, look: this.look() })));
    } catch {
      reply = { error: "Python does not answer. If it has ended, start it again and open the new address." };
    }
    await this.show(reply, command);
    if (reply.frame?.running && this.pending === 1) this.lookLater(1000 * reply.wait);
    return reply;
  }

  /** A hidden tab gets no animation frames, and so costs the run nothing. */
  lookLater(milliseconds) {
    this.timer = setTimeout(() => requestAnimationFrame(() => this.pending || this.send()), milliseconds);
  }
}
