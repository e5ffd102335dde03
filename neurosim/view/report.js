// A figure is in the page once, and its link downloads that copy.
for (const figure of document.querySelectorAll(".gallery figure")) {
  const link = figure.querySelector("a");
  const frame = figure.querySelector(".scrolls");
  link.download = link.textContent;
  link.href = frame.querySelector("img").src;
  const mark = () => figure.classList.toggle("wide", frame.scrollWidth > frame.clientWidth);
  new ResizeObserver(mark).observe(frame);
}
