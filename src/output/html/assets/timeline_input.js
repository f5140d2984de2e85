// Mouse, touch and keyboard on the timeline. Whatever scrolls a page up and down still does so here.

// `timeline` is what makeTimeline gives. `onTap` gets a click or a touch that has not moved.
function followPointers(chart, timeline, onTap) {
  const held = new Map(), perPixel = () => (timeline.view.end - timeline.view.begin) / (chart.clientWidth - LEFT - RIGHT);
  const spread = () => Math.max(Math.abs([...held.values()].reduce((a, b) => a - b)), 20);
  const timeAt = x => timeOfX(timeline.view, chart.clientWidth, x - chart.getBoundingClientRect().left);
  let moved = 0;
  chart.addEventListener('wheel', event => {
    const scale = event.deltaMode ? 16 : 1, [x, y] = [event.deltaX * scale, event.deltaY * scale];
    // A pinch on a touchpad comes as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) timeline.zoom(2 ** (Math.max(-50, Math.min(y, 50)) / 100), timeAt(event.clientX));
    else if (event.shiftKey || Math.abs(x) > Math.abs(y)) timeline.pan((x || y) * perPixel());
    else return;
    event.preventDefault();
  }, {passive: false});
  chart.addEventListener('pointerdown', event => {
    if (event.button) return;
    moved = held.size ? Infinity : 0;
    held.set(event.pointerId, event.clientX);
    chart.setPointerCapture(event.pointerId);
  });
  chart.addEventListener('pointermove', event => {
    if (!held.has(event.pointerId)) return;
    const step = held.get(event.pointerId) - event.clientX, before = spread();
    held.set(event.pointerId, event.clientX);
    moved += Math.abs(step);
    timeline.pan(step * perPixel() / held.size);
    if (held.size === 2) timeline.zoom(before / spread(), timeAt(sum([...held.values()]) / 2));
  });
  chart.addEventListener('pointerup', event => held.delete(event.pointerId) && moved < 5 && onTap?.(event));
  chart.addEventListener('pointercancel', event => held.delete(event.pointerId));
}

// The event before or after the chosen one in its row. Without a choice, the first in view.
function stepAlong(timeline, by) {
  const {row = timeline.rows[0], span} = timeline.chosen ?? {}, {events} = row, at = events.indexOf(span);
  const from = spanFrom(events, span ? (span.begin + span.end) / 2 : timeline.view.begin);
  const next = at >= 0 ? at + by : span && by < 0 ? from - 1 : from;
  timeline.choose(row, events[Math.max(0, Math.min(next, events.length - 1))] ?? spanAt(row, row.begin, 0));
}

// Keeps to one moment from row to row. False at the first and the last row.
function stepAcross(timeline, by) {
  const {row, span, moment} = timeline.chosen ?? {}, {view} = timeline, next = timeline.rows[row ? timeline.rows.indexOf(row) + by : by > 0 ? 0 : -1];
  const time = moment ?? (span ? Math.max(span.begin, view.begin) + Math.min(span.end, view.end) : view.begin + view.end) / 2;
  if (!next) return false;
  timeline.choose(next, spanAt(next, time, 0), time);
  return true;
}

function stepOnPath(timeline, by) {
  const {path} = timeline, span = timeline.chosen?.span, at = path.indexOf(span);
  const next = path[Math.max(0, Math.min(at >= 0 ? at + by : spanFrom(path, span?.begin ?? timeline.view.begin), path.length - 1))];
  if (next) timeline.choose(next.row, next);
}

function followKeys(chart, timeline) {
  const {view} = timeline, middle = () => {
    const span = timeline.chosen?.span;
    return span && span.end >= view.begin && span.begin <= view.end ? (Math.max(span.begin, view.begin) + Math.min(span.end, view.end)) / 2 : undefined;
  };
  const sideways = by => event => event.shiftKey ? timeline.pan(by * (view.end - view.begin) / 4) : stepAlong(timeline, by);
  const actions = {
    ArrowLeft: sideways(-1), ArrowRight: sideways(1), ArrowUp: () => stepAcross(timeline, -1), ArrowDown: () => stepAcross(timeline, 1),
    '+': () => timeline.zoom(0.5, middle()), '=': () => timeline.zoom(0.5, middle()), '-': () => timeline.zoom(2, middle()), 0: timeline.showAll,
    n: () => stepOnPath(timeline, 1), p: () => stepOnPath(timeline, -1), Enter: timeline.showChosen, Escape: () => timeline.choose(),
  };
  chart.tabIndex = 0;
  chart.setAttribute('role', 'application');
  chart.addEventListener('keydown', event => {
    const act = !event.altKey && !event.ctrlKey && !event.metaKey && actions[event.key];
    if (act && act(event) !== false) event.preventDefault();
  });
}
