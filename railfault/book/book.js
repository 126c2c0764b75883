// Marks the section being read, and closes the phone's menu and an enlarged figure.
const sectionLinks = [...document.querySelectorAll("nav .contents a")];

function markSection() {
  const headingOf = (link) => document.getElementById(link.getAttribute("href").slice(1));
  const current = sectionLinks.findLast((link) => headingOf(link).getBoundingClientRect().top < 120);
  for (const link of sectionLinks) link.classList.toggle("current", link === current);
}

function closeAll() {
  for (const box of document.querySelectorAll("input:checked")) box.checked = false;
}

addEventListener("scroll", markSection, { passive: true });
addEventListener("keydown", (event) => event.key === "Escape" && closeAll());
for (const link of sectionLinks) link.addEventListener("click", closeAll);
document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "center" });
markSection();
