// A frame keeps the page's styles and keys apart from the notebook's.

function render({ model, el }) {
  const frame = Object.assign(document.createElement("iframe"), { title: "Live view" });
  const waiting = new Map();
  const receive = ({ id, reply }) => {
    waiting.get(id)?.(reply);
    waiting.delete(id);
  };
  frame.ask = (request) =>
    new Promise((resolve) => {
      const id = Math.random(); // several frames may show one widget
      waiting.set(id, resolve);
      model.send({ id, request });
    });
  frame.style.cssText = "width: 100%; height: 760px; border: 0";
  frame.srcdoc = model.get("page");
  model.on("msg:custom", receive);
  el.append(frame);
  return () => model.off("msg:custom", receive);
}

export default { render };
