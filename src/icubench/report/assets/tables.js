// Sorting, filtering and choosing columns. Without this script every table still shows in full.
// The address alone holds the view, as in #leaderboard.Task=aki, so a reload, a link and Back all give the same rows.
const asNumber = (text) => Number(text.split(" ")[0].replace(/[,≈<%]/g, ""));
const view = () => new URLSearchParams(location.hash.slice(1));

function compare(a, b, direction) {
  if (!a || !b) return !a - !b; // empty cells go last either way
  const difference = asNumber(a) - asNumber(b);
  return direction * (Number.isNaN(difference) ? a.localeCompare(b, "en", { numeric: true }) : difference);
}

// `parts` is what report/latex.py escaped and shaped.
function toLatex(parts, rows, columns) {
  const line = (cells) => `${columns.map((at) => cells[at]).join(" & ")} \\\\\n`;
  const head = `{${columns.map((at) => parts.shapes[at]).join("")}}\n\\toprule\n${line(parts.heads)}\\midrule\n`;
  return parts.opening + head + rows.map((at) => line(parts.rows[at])).join("") + parts.closing;
}

function setUp(block) {
  const body = block.querySelector("tbody");
  const headings = [...block.querySelectorAll("th")];
  const names = headings.map((heading) => heading.textContent);
  const controls = [...block.querySelectorAll(".controls [name]")];
  const boxes = [...block.querySelectorAll(".columns input")];
  const download = block.querySelector("a.view");
  const rows = [...body.rows].map((element, number) => {
    const cells = [...element.cells].map((cell) => cell.textContent);
    return { element, number, cells, text: cells.join(" ").toLowerCase() };
  });
  const setting = (name) => view().get(`${block.id}.${name}`) ?? "";
  let shown = rows;

  function show() {
    for (const control of controls) {
      if (control.type === "checkbox") control.checked = Boolean(setting(control.name));
      else if (control.value !== setting(control.name)) control.value = setting(control.name);
      if (control.selectedIndex < 0) control.value = ""; // a link from a run with other rows
    }
    const switched = setting("columns").split(",");
    boxes.forEach((box, at) => {
      box.checked = box.defaultChecked !== switched.includes(String(at));
      for (const cell of [headings[at], ...rows.map((row) => row.element.cells[at])]) cell.hidden = !box.checked;
    });
    const chosen = controls.filter((each) => each.options && each.value).map((each) => [names.indexOf(each.name), each.value]);
    const words = setting("search").toLowerCase().split(/\s+/);
    const withRecalibrated = Boolean(setting("recalibrated")) || words.some((word) => word.startsWith("recal"));
    const column = names.indexOf(setting("sort"));
    const direction = setting("order") === "ascending" ? 1 : -1;
    const ordered = column < 0 ? rows : [...rows].sort((a, b) => compare(a.cells[column], b.cells[column], direction));
    headings.forEach((heading, at) => (heading.ariaSort = at !== column ? null : direction > 0 ? "ascending" : "descending"));
    for (const { element, cells, text } of rows) {
      const fits = words.every((word) => text.includes(word)) && chosen.every(([at, value]) => cells[at] === value);
      element.hidden = !fits || (element.classList.contains("recalibrated") && !withRecalibrated);
    }
    body.append(...ordered.map((row) => row.element));
    shown = ordered.filter((row) => !row.element.hidden);
    download.hidden = !shown.length;
    if (controls.length) block.querySelector("output").value = `${shown.length} of ${rows.length} rows`;
  }

  function change(settings) {
    const next = new URLSearchParams([...view()].filter(([, value]) => value));
    for (const [name, value] of Object.entries(settings)) {
      if (value) next.set(`${block.id}.${name}`, value);
      else next.delete(`${block.id}.${name}`);
    }
    history.replaceState(null, "", `#${next}`);
    show();
  }

  headings.forEach((heading, at) => {
    heading.addEventListener("click", () => change({ sort: names[at], order: heading.ariaSort === "descending" ? "ascending" : "" }));
  });
  for (const control of controls) {
    const value = () => (control.type === "checkbox" ? control.checked && "yes" : control.value);
    control.addEventListener("input", () => change({ [control.name]: value() }));
  }
  for (const box of boxes) {
    const switched = () => [...boxes.keys()].filter((at) => boxes[at].checked !== boxes[at].defaultChecked);
    box.addEventListener("input", () => change({ columns: switched().join(",") }));
  }
  download.addEventListener("click", () => {
    const columns = [...headings.keys()].filter((at) => !headings[at].hidden);
    const text = toLatex(JSON.parse(block.querySelector("script").textContent), shown.map((row) => row.number), columns);
    download.href = URL.createObjectURL(new Blob([text], { type: "application/x-tex" }));
  });
  addEventListener("hashchange", show);
  addEventListener("pageshow", show);
  show();
}

document.querySelectorAll(".table").forEach(setUp);
const linked = [...view()].find(([, value]) => value)?.[0];
if (linked && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  document.getElementById(linked.slice(0, linked.lastIndexOf(".")))?.scrollIntoView();
}

// A link to a section would replace the view in the address.
for (const link of document.querySelectorAll(".contents a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  });
}
