// Sorting and filtering. Without this script every table still shows in full.
const asNumber = (text) => parseFloat(text.replace(/[,≈<]/g, ""));

function compare(a, b, direction) {
  if (!a || !b) return !a - !b; // empty cells go last either way
  const difference = asNumber(a) - asNumber(b);
  return direction * (Number.isNaN(difference) ? a.localeCompare(b) : difference);
}

for (const block of document.querySelectorAll(".table")) {
  const body = block.querySelector("tbody");
  const headings = [...block.querySelectorAll("th")];
  const selects = [...block.querySelectorAll("select")];
  const search = block.querySelector("input");

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const direction = heading.ariaSort === "descending" ? 1 : -1;
      headings.forEach((each) => each.removeAttribute("aria-sort"));
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      const text = (row) => row.cells[column].textContent;
      body.append(...[...body.rows].sort((a, b) => compare(text(a), text(b), direction)));
    });
  });

  if (!search) continue;
  const columnOf = (select) => headings.findIndex((heading) => heading.textContent === select.dataset.column);
  const filter = () => {
    const chosen = selects.filter((select) => select.value).map((select) => [columnOf(select), select.value]);
    for (const row of body.rows) {
      const found = row.textContent.toLowerCase().includes(search.value.toLowerCase());
      row.hidden = !found || chosen.some(([column, value]) => row.cells[column].textContent !== value);
    }
    block.querySelector("output").value = `${[...body.rows].filter((row) => !row.hidden).length} rows`;
  };
  block.querySelector(".controls").addEventListener("input", filter);
  filter();
}
