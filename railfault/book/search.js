// Lists the sections that hold every word of the query: first those with one in the heading, then in the book's order.
const sections = JSON.parse(document.getElementById("sections").textContent);
const query = document.getElementById("query");

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function excerpt(text, patterns) {
  const anyWord = new RegExp(`(${patterns.map((pattern) => pattern.source).join("|")})`, "i");
  const start = Math.max(0, text.search(anyWord) - 70);
  const pieces = text.slice(start, start + 240).split(anyWord);
  const marked = pieces.map((piece, place) => (place % 2 ? element("mark", piece) : piece));
  return element("p", start ? "…" : "", ...marked, start + 240 < text.length ? "…" : "");
}

function hit(section, patterns) {
  const link = element("a", section.heading ? `${section.page} › ${section.heading}` : section.page);
  link.href = section.link;
  return element("li", link, excerpt(section.text, patterns));
}

function search() {
  const words = query.value.split(/\s+/).filter(Boolean);
  const patterns = words.map((word) => new RegExp(word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "i"));
  const holdsAll = (section) => patterns.every((pattern) => pattern.test(`${section.heading} ${section.text}`));
  const inHeading = (section) => patterns.filter((pattern) => pattern.test(section.heading)).length;
  const found = words.length ? sections.filter(holdsAll).sort((a, b) => inHeading(b) - inHeading(a)) : [];
  document.getElementById("hits").replaceChildren(...found.map((section) => hit(section, patterns)));
  document.getElementById("count").textContent = words.length ? `Sections found: ${found.length}` : "";
  history.replaceState(null, "", `?q=${encodeURIComponent(query.value)}`);
}

query.value = new URLSearchParams(location.search).get("q") ?? "";
query.addEventListener("input", search);
search();
