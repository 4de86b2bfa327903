// Fill slides with the lecture's blocks by their measured height, so that none can overflow.
const WIDTH = 1280, HEIGHT = 720;
const deck = document.querySelector(".slides");
let sheet, heading;

function newSlide(continued) {
  const slide = deck.appendChild(document.createElement("section"));
  slide.style.cssText = `display:block;width:${WIDTH}px`;
  sheet = slide.appendChild(document.createElement("div"));
  sheet.className = "sheet";
  if (continued && heading) {
    const reminder = sheet.appendChild(document.createElement("div"));
    reminder.className = "continued";
    reminder.innerHTML = heading.innerHTML;
  }
}

const isTitle = block => block.matches("h1, h2, h3, .continued");
const onlyTitles = () => [...sheet.children].every(isTitle);
const overflows = () => sheet.offsetHeight > HEIGHT || sheet.scrollWidth > WIDTH;

function shrink(block, least) {
  for (let zoom = 0.96; overflows() && zoom > least; zoom -= 0.04) block.style.zoom = zoom;
}

// Move the rows or items that do not fit to a copy of their table or list.
function splitOff(block) {
  const items = one => one.querySelector(":scope > tbody") ?? one;
  if (!block.matches("table, ul, ol") || sheet.offsetHeight <= HEIGHT) return null;
  const rest = block.cloneNode(true);
  items(rest).replaceChildren();
  while (sheet.offsetHeight > HEIGHT && items(block).children.length > 1) {
    items(rest).prepend(items(block).lastElementChild);
  }
  if (block.matches("ol")) rest.start = block.start + block.children.length;
  return items(rest).children.length ? rest : null;
}

function place(block) {
  if (isTitle(block)) heading = block;
  if (!sheet || (isTitle(block) && !onlyTitles())) newSlide(false);
  const wasEmpty = onlyTitles();
  sheet.append(block);
  if (block.matches("figure")) shrink(block, 0.78);
  if (overflows() && !wasEmpty) {
    block.style.zoom = "";
    // A sentence goes along with the list or formula that it announces.
    const before = block.previousElementSibling;
    const announces = before.matches("p") && (block.matches("ul, ol") || /:\s*$/.test(before.textContent));
    const moved = announces && !isTitle(before.previousElementSibling ?? heading) ? [before] : [];
    newSlide(true);
    sheet.append(...moved, block);
  }
  const rest = splitOff(block);
  shrink(block, 0.2);
  if (rest) {
    newSlide(true);
    place(rest);
  }
}

addEventListener("load", async () => {
  await MathJax.startup.promise;
  for (const block of [...document.querySelector("#unplaced").children]) place(block);
  for (const slide of deck.children) slide.style.cssText = "";
  Reveal.initialize({width: WIDTH, height: HEIGHT, center: false, hash: true, slideNumber: "c/t",
                     transition: "none"});
});
