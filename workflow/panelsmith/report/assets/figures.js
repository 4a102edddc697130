"use strict";

// Saves a figure from the page itself. A PNG has 300 pixels to the inch, or fewer where no canvas would hold that.
async function saveFigure(figure, format) {
  const svg = figure.querySelector("svg");
  let url = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  if (format === "png") {
    const picture = Object.assign(new Image(), { src: url });
    await picture.decode();
    const { width, height } = svg.viewBox.baseVal;
    const scale = Math.min(300 / 72, Math.sqrt(16e6 / (width * height)));
    const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
    canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
    url = canvas.toDataURL();
  }
  Object.assign(document.createElement("a"), { href: url, download: `${figure.dataset.name}.${format}` }).click();
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", () => saveFigure(button.closest("figure"), button.dataset.save));
}
