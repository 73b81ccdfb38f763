// Searching and sorting the lists of nodes. Without this the page still shows them all.
for (const list of document.querySelectorAll(".nodes")) {
  const body = list.querySelector("tbody"), rows = [...body.rows];
  const search = list.querySelector("input"), more = list.querySelector(".more");
  let limit = 15;
  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    let found = 0;
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted) || ++found > limit;
    more.hidden = found <= limit;
    more.textContent = `Show all ${found}`;
  };
  list.querySelectorAll("th").forEach((head, column) => head.querySelector("button")?.addEventListener("click", () => {
    const sign = head.ariaSort === "descending" ? 1 : -1;
    const key = (row) => row.cells[column].dataset.value ?? row.cells[column].textContent;
    const order = head.classList.contains("number")
      ? (a, b) => key(a) - key(b)
      : (a, b) => key(a).localeCompare(key(b), undefined, { numeric: true });
    body.append(...rows.sort((a, b) => sign * order(a, b)));
    for (const other of list.querySelectorAll("th")) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    show();
  }));
  search.addEventListener("input", show);
  more.addEventListener("click", () => { limit = Infinity; show(); });
  search.hidden = false;
  show();
}
