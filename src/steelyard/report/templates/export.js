// Drawing the PNG in the browser lets it use the reader's own Chinese fonts.
function save(blob, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
}

async function exportChart(chart, form) {
  const source = new XMLSerializer().serializeToString(chart.querySelector("svg"));
  const name = `${chart.dataset.chart}.${form}`;
  if (form === "svg") return save(new Blob([source], { type: "image/svg+xml" }), name);
  const image = new Image();
  image.src = "data:image/svg+xml," + encodeURIComponent(source);
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = 3 * image.width;
  canvas.height = 3 * image.height;
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => save(blob, name));
}

for (const button of document.querySelectorAll("button[data-form]")) {
  button.hidden = false;
  button.onclick = () =>
    exportChart(button.closest("figure").querySelector(".chart"), button.dataset.form);
}
