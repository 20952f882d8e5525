// Sorts and searches the tables. Each has its columns in PAGE.tables, as text and as sort keys.
const LONG_WORD = /\S{22}/; // an ID that must be broken, or it pushes other columns off the page
const MORE_ROWS = 200;

document.querySelectorAll(".table").forEach((frame, number) => {
  const { texts, keys, shown } = PAGE.tables[number];
  const [search, more] = [frame.querySelector("input"), frame.querySelector("button")];
  const headers = [...frame.querySelectorAll("th")];
  const order = (texts[0] ?? []).map((_, row) => row);
  let visible = shown;

  function fill() {
    const wanted = search?.value.trim().toLowerCase() ?? "";
    const matches = (row) => texts.some((column) => column[row].toLowerCase().includes(wanted));
    const rows = wanted ? order.filter(matches) : order;
    const body = frame.querySelector("tbody");
    body.replaceChildren();
    for (const row of rows.slice(0, visible)) {
      const line = body.insertRow();
      texts.forEach((column, place) => {
        const className = keys[place] ? "number" : LONG_WORD.test(column[row]) ? "long" : "";
        const pieces = className === "long" ? column[row].split(/(?<=[^_]_(?!_)|[|;])/) : [column[row]];
        const cell = Object.assign(line.insertCell(), { className });
        pieces.forEach((piece, index) => cell.append(...(index ? [document.createElement("wbr")] : []), piece));
      });
    }
    more.hidden = rows.length <= visible;
    more.textContent = `Show more (${visible} of ${rows.length.toLocaleString("en")} rows)`;
  }

  headers.forEach((header, place) => {
    const [key, text] = [keys[place], texts[place]];
    const words = new Intl.Collator("en", { numeric: true });
    const compare = (a, b) => (key ? key[a] - key[b] : words.compare(text[a], text[b]));
    header.classList.toggle("number", Boolean(key));
    header.tabIndex = 0;
    header.addEventListener("keydown", (event) => event.key === "Enter" && header.click());
    header.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      order.sort((a, b) => !text[a] - !text[b] || sign * compare(a, b)); // blanks go last
      fill();
    });
  });
  search?.addEventListener("input", fill);
  more.addEventListener("click", () => fill((visible += MORE_ROWS)));
  fill();
});
