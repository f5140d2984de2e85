// The one tooltip of a page, for a mouse, a finger and the keyboard.
const tip = document.body.appendChild(make('div', {id: 'tip', role: 'status', hidden: ''}));
const viewOfPage = () => [scrollX, scrollY, innerWidth, innerHeight].join();

function hideTip() {
  tip.hidden = true;
  tip.follow = null;
}

// Beside a point of the window, and always within it. Without a text, it hides the tip.
function showTip(text, x, y) {
  const GAP = 14, MARGIN = 4, {offsetLeft, offsetTop, width, height} = visualViewport;
  hideTip();
  if (!text) return;
  tip.textContent = text;
  tip.hidden = false;
  tip.view = viewOfPage();
  // A text that is too tall gets the window's width, then smaller type, and at last a scroll bar.
  const isCut = () => tip.scrollHeight > tip.clientHeight;
  for (const [most, type] of [[420, 13], [width, 13], [width, 11]]) {
    tip.style.cssText = `left:0;top:0;max-width:${Math.min(most, width - 2 * MARGIN)}px;max-height:${height - 2 * MARGIN}px;font-size:${type}px`;
    if (!isCut()) break;
  }
  tip.classList.toggle('scrolls', isCut());
  const size = tip.getBoundingClientRect(), within = (at, length, from, room) => Math.max(from + MARGIN, Math.min(at, from + room - MARGIN - length));
  const fitsBelow = y + GAP + size.height <= offsetTop + height - MARGIN;
  tip.style.left = `${within(x + GAP, size.width, offsetLeft, width)}px`;
  tip.style.top = `${within(fitsBelow ? y + GAP : y - GAP - size.height, size.height, offsetTop, height)}px`;
}

// `describe` gives the text for an event of a pointer, if there is any. A finger's tip stays until the next touch.
function showTips(element, describe) {
  const show = event => showTip(describe(event), event.clientX, event.clientY), isFinger = event => event.pointerType === 'touch';
  element.addEventListener('pointermove', event => isFinger(event) || show(event));
  element.addEventListener('pointerup', event => isFinger(event) && show(event));
  element.addEventListener('pointerleave', event => isFinger(event) || event.relatedTarget === tip || hideTip());
}

// Lets the arrow keys, Home and End walk over a grid of `columns` by `rows` places in an element.
// `place` gives [text, x, y] for a column and a row, with the point measured from the element's corner.
function showTipsByKey(element, columns, rows, place) {
  const at = [0, 0], limits = [columns - 1, rows - 1];
  const moves = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], Home: [-columns, 0], End: [columns, 0], ...rows > 1 && {ArrowUp: [0, -1], ArrowDown: [0, 1]}};
  function show() {
    const [text, x, y] = place(...at), {left, top} = element.getBoundingClientRect();
    showTip(text, left + x, top + y);
    tip.follow = show;
  }
  element.tabIndex = 0;
  element.setAttribute('role', 'application');
  element.setAttribute('aria-description', 'The arrow keys read its figures.');
  element.addEventListener('focus', () => element.matches(':focus-visible') && show());
  element.addEventListener('blur', () => tip.follow === show && hideTip());
  element.addEventListener('keydown', event => {
    if (!moves[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    moves[event.key].forEach((move, axis) => at[axis] = Math.max(0, Math.min(at[axis] + move, limits[axis])));
    show();
  });
}

tip.addEventListener('pointerleave', event => event.pointerType === 'touch' || hideTip());
addEventListener('pointerdown', event => event.pointerType === 'touch' && event.target !== tip && hideTip(), true);
addEventListener('keydown', event => event.key === 'Escape' && hideTip(), true);
// Scrolling and resizing move what a tip is about. A key's tip follows it, and a pointer's goes.
for (const change of ['scroll', 'resize']) addEventListener(change, () => tip.view === viewOfPage() || (tip.follow ?? hideTip)());
