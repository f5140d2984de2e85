// The rows of the timeline: what is in them, and how they are drawn. Times are seconds on the page's axis.
const hasTimeline = Boolean(data.timeline?.rows.some(row => row.kind === 'thread'));

// See put_span in timeline.c.
function unpackSpans(text) {
  const numbers = text.split(' ').slice(1).map(Number);
  const {unit_ns: unit, origin_ns: origin, labels} = data.timeline, spans = [];
  for (let at = 0, reached = 0; at < numbers.length; at += 6) {
    const [pause, length, label, first, second, size] = numbers.slice(at, at + 6), isJoined = label < 0;
    const begin = ((reached + pause) * unit - origin) / 1e9, end = ((reached += pause + length) * unit - origin) / 1e9;
    spans.push({begin, end, label: labels[isJoined ? -1 - label : label],
      ...isJoined ? {busy: first * unit / 1e9, count: second} : {busy: length * unit / 1e9, count: 1, to: first, from: second, bytes: size}});
  }
  return spans;
}

// A rank's regions stand above its threads. `index` is what marks call a row.
function unpackRows() {
  const all = data.timeline.rows.map((row, index) => ({...row, index, events: unpackSpans(row.events), path: unpackSpans(row.path)}));
  const stops = new Map(all.filter(row => row.kind === 'stops').map(row => [row.rank, row.events]));
  for (const row of all) {
    row.stops = stops.get(row.rank) ?? [];
    row.path.forEach(span => Object.assign(span, {label: null, row}));
    row.events = row.events.filter(span => span.end >= row.begin && span.begin <= row.end).map(span => span.count > 1 || span.label.kind === 'call' ? span : cropped(span, row));
  }
  return all.filter(row => row.kind !== 'stops').sort((a, b) => a.rank - b.rank || a.kind.localeCompare(b.kind) || a.number - b.number);
}

function cropped(span, row) {
  const begin = Math.max(span.begin, row.begin), end = Math.min(span.end, row.end);
  return {...span, begin, end, busy: end - begin};
}

const plainName = label => label.name.replace(/ \(unfinished\)$/, '');

// "omp parallel" alone would pass for the work in the region.
const titleOf = (label, name = label.name) => label.kind === 'wait' ? `waiting in ${name}` : name;

// The names with the most time get a colour each. Gives the legend's entries.
function paintLabels(rows) {
  const totals = new Map(), keyOf = label => titleOf(label, plainName(label)), rest = PALETTE.length - 2;
  for (const {label, busy} of rows.flatMap(row => row.events))
    if (['call', 'wait'].includes(label.kind)) totals.set(keyOf(label), (totals.get(keyOf(label)) ?? 0) + busy);
  const order = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a)).slice(0, rest);
  const paintOf = label => PALETTE[order.includes(keyOf(label)) ? order.indexOf(keyOf(label)) : rest];
  data.timeline.labels.forEach((label, index) => label.paint = {idle: 'other', nothing: 'card', region: `${PALETTE[index % PALETTE.length]}50`}[label.kind] ?? paintOf(label));
  return [...order, ...totals.size > rest ? ['other calls and waits'] : []].map((name, place) => [name, PALETTE[place]]);
}

// The index of the first span that ends at or after a time.
function spanFrom(spans, time) {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (spans[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

const spansWithin = (spans, begin, end) => spans.slice(spanFrom(spans, begin), spanFrom(spans, end) + 1).filter(span => span.begin <= end);
const density = span => span.count > 1 ? Math.min(span.busy / (span.end - span.begin), 1) || 0 : 1;

// Each pixel takes the label that fills most of it, as strongly as all events fill it. One that has any is never empty.
function fillSpans(pen, spans, xOf, width, top, height, paintOf) {
  const fill = new Float32Array(width), best = new Float32Array(width), paints = new Array(width);
  for (const span of spans) {
    const left = Math.max(xOf(span.begin), 0), right = Math.min(Math.max(xOf(span.end), left + 1e-6), width);
    for (let x = Math.floor(left); x < right; x++) {
      const part = (Math.min(right, x + 1) - Math.max(left, x)) * density(span);
      fill[x] += part;
      if (part >= best[x]) [best[x], paints[x]] = [part, paintOf(span)];
    }
  }
  const strength = x => paints[x] ? Math.max(1, Math.round(16 * Math.min(fill[x], 1))) : 0;
  for (let x = LEFT, end; x < width - RIGHT; x = end) {
    for (end = x + 1; end < width && paints[end] === paints[x] && strength(end) === strength(x);) end++;
    pen.globalAlpha = strength(x) / 16;
    pen.fillStyle = paints[x] ?? '#000';
    pen.fillRect(x, top, end - x, height);
  }
  pen.globalAlpha = 1;
}

// A line at each end tells an event from its neighbours, and a wide one has its name in it.
function outlineSpans(pen, spans, xOf, width, top, height, colours) {
  for (const span of spans) {
    const left = Math.max(xOf(span.begin), LEFT - 1), right = Math.min(xOf(span.end), width - RIGHT + 1), name = titleOf(span.label);
    if (right - left < 4 || span.count > 1) continue;
    pen.fillStyle = colours.card;
    for (const x of [left, right]) pen.fillRect(Math.round(x), top, 1, height);
    if (height < 12 || right - left < 30 || pen.measureText(name).width + 8 > right - left) continue;
    pen.fillStyle = ['call', 'wait'].includes(span.label.kind) ? '#fff' : colours.ink;
    pen.textAlign = 'left';
    pen.fillText(name, left + 4, top + height / 2 + 1);
  }
}

function drawRow(pen, row, view, width, top, height, colours) {
  const xOf = time => xOfTime(view, width, time), visible = spans => spansWithin(spans, view.begin, view.end);
  const left = Math.max(xOf(row.begin), 0), right = Math.min(xOf(row.end), width);
  pen.globalAlpha = row.kind === 'thread' ? 0.22 : 0;
  pen.fillStyle = colours.useful;
  pen.fillRect(left, top, Math.max(right - left, 0), height);
  for (const spans of [row.events, row.stops].map(visible)) {
    fillSpans(pen, spans, xOf, width, top, height, span => colours[span.label.paint] ?? span.label.paint);
    outlineSpans(pen, spans, xOf, width, top, height, colours);
  }
  const thickness = Math.max(2, Math.round(height / 5));
  for (const span of visible(row.path)) {
    const from = Math.max(xOf(span.begin), 0), length = Math.min(xOf(span.end), width) - from, spare = Math.max(Math.min(thickness, 4) - length, 0);
    pen.fillStyle = colours.ink;
    pen.fillRect(from - spare / 2, top + (height - thickness) / 2, length + spare, thickness);
  }
}

// Joins those of the path's stretches that are neighbours on the screen, unless the lines would hide the rows.
function drawPathLinks(pen, path, view, width, yOf) {
  const shown = spansWithin(path, view.begin, view.end), near = 24 * (view.end - view.begin) / width;
  const links = shown.slice(1).map((span, index) => [shown[index], span]).filter(([from, to]) => to.begin - from.end < near);
  if (sum(links.map(([from, to]) => Math.abs(yOf(from.row) - yOf(to.row)))) > 8 * width) return;
  pen.strokeStyle = colour('ink');
  pen.setLineDash([2, 3]);
  pen.beginPath();
  for (const [from, to] of links) {
    pen.moveTo(xOfTime(view, width, from.end), yOf(from.row));
    pen.lineTo(xOfTime(view, width, to.begin), yOf(to.row));
  }
  pen.stroke();
  pen.setLineDash([]);
}

function nameOfRow(row) {
  const what = row.kind === 'regions' ? 'regions' : row.is_shared ? `thread ${row.number} or a later one` : `thread ${row.number}`;
  return `rank ${row.rank}, ${what}`;
}

// Where OpenMP was not observed, waiting in it cannot be told from work.
const nameOfWork = () => data.has_useful ? 'Useful time' : 'Time outside MPI';

function saySpan(span, row) {
  const when = `${nameOfRow(row)}: ${seconds(span.busy)} from ${span.begin.toFixed(6)} s`, {label} = span;
  if (!label) return `${nameOfWork()}${span.isGap ? '' : ' on the critical path'}${span.of ? `, with a sample in ${span.of}` : ''}\n${when}`;
  const inside = label.function ? ` in ${withoutParameters(label.function)}` : '';
  const what = `${label.kind === 'region' ? 'Region ' : ''}${titleOf(label)}${label.line ? ` at ${label.file}:${label.line}${inside}` : inside || (label.file ? ` in ${label.file}` : '')}`;
  if (span.count > 1) return `${count(span.count)} events, joined. The longest is ${what}\n${when}`;
  const peer = (word, rank) => rank !== -1 && `${word} ${rank < 0 ? 'several ranks' : `rank ${rank}`}`;
  const message = [peer('to', span.to), peer('from', span.from)].filter(Boolean);
  if (span.bytes > 0 || (message.length && span.to !== -1)) message.push(`${bytes(span.bytes)}${/sendrecv/i.test(label.name) ? ' in both directions together' : ''}`);
  return `${[what, ...message].join(', ')}\n${when}`;
}

// What lies at a time, or within `reach` of it: an event, a stretch of the path, or the useful time between two events.
function spanAt(row, time, reach) {
  const near = spans => spansWithin(spans, time - reach, time + reach).sort((a, b) => distance(a) - distance(b) || b.busy - a.busy)[0];
  const distance = span => Math.max(span.begin - time, time - span.end, 0);
  const found = spansWithin(row.stops, time, time)[0] ?? near(row.events) ?? near(row.path);
  if (found || row.kind !== 'thread' || time < row.begin || time > row.end) return found;
  const around = [row.events, row.stops].map(spans => [spans[spanFrom(spans, time) - 1]?.end ?? row.begin, spans[spanFrom(spans, time)]?.begin ?? row.end]);
  const begin = Math.max(...around.map(pair => pair[0])), end = Math.min(...around.map(pair => pair[1]));
  return {begin, end, busy: end - begin, count: 1, isGap: true};
}
