// The MPI calls of each thread over time, with the power under them. Both zoom and pan together.
function unpackRows(rows) {
  return rows.map(({rank, thread, spans: numbers}) => {
    const spans = [];
    for (let at = 0, end = 0; at < numbers.length; at += 5) {
      const [pause, length, busy, calls, name] = numbers.slice(at, at + 5), begin = end + pause;
      end = begin + length;
      spans.push({begin: begin / 1e9, end: end / 1e9, busy: busy / 1e9, calls, name});
    }
    return {rank, thread, spans};
  }).sort((a, b) => a.rank - b.rank || a.thread - b.thread);
}

// Each pixel takes the call that fills most of it, as strongly as MPI fills the pixel.
function drawRow(pen, row, view, width, top, height, paints) {
  const fill = new Float32Array(width), best = new Float32Array(width), names = new Uint16Array(width);
  for (const span of row.spans) {
    if (span.end < view.begin || span.begin > view.end) continue;
    const left = Math.max(xOfTime(view, width, span.begin), 0), right = Math.min(xOfTime(view, width, span.end), width);
    for (let x = Math.floor(left); x < right; x++) {
      const part = (Math.min(right, x + 1) - Math.max(left, x)) * span.busy / (span.end - span.begin);
      fill[x] += part;
      if (part > best[x]) [best[x], names[x]] = [part, span.name];
    }
  }
  for (let x = LEFT, end; x < width - RIGHT; x = end) {
    const strength = Math.ceil(8 * Math.min(fill[x], 1) - 0.1);
    for (end = x + 1; end < width && names[end] === names[x] && Math.ceil(8 * Math.min(fill[end], 1) - 0.1) === strength;) end++;
    pen.globalAlpha = Math.max(strength, 0) / 8;
    pen.fillStyle = paints[names[x]];
    if (strength > 0) pen.fillRect(x, top, end - x, height);
  }
}

function makeZoomable(charts, view, whole, changed) {
  function show(begin, length) {
    length = Math.min(Math.max(length, 1e-7), whole);
    view.begin = Math.min(Math.max(begin, 0), whole - length);
    view.end = view.begin + length;
    charts.forEach(chart => chart.redraw());
    changed();
  }
  const zoom = (by, at = (view.begin + view.end) / 2) => show(at - (at - view.begin) * by, (view.end - view.begin) * by);
  for (const chart of charts) {
    chart.style.cursor = 'grab';
    chart.addEventListener('wheel', event => {
      event.preventDefault();
      zoom(event.deltaY < 0 ? 0.7 : 1 / 0.7, timeOfX(view, chart.clientWidth, event.offsetX));
    }, {passive: false});
    let heldX;
    chart.addEventListener('pointerdown', event => {
      heldX = event.clientX;
      chart.setPointerCapture(event.pointerId);
    });
    chart.addEventListener('pointermove', event => {
      if (!chart.hasPointerCapture(event.pointerId)) return;
      show(timeOfX(view, chart.clientWidth, LEFT + heldX - event.clientX), view.end - view.begin);
      heldX = event.clientX;
    });
  }
  return [['Zoom in', () => zoom(0.5)], ['Zoom out', () => zoom(2)], ['Whole run', () => show(0, whole)]].map(([text, act]) => {
    const button = make('button', {}, text);
    button.addEventListener('click', act);
    return [button, ' '];
  });
}

function addTimeline(trace, fallbackPower, basis) {
  const rows = unpackRows(trace.rows), power = trace.power.length ? trace.power : fallbackPower;
  const whole = largest([...rows.map(row => row.spans.at(-1).end), ...power.map(point => point.end_seconds)]) || 1;
  const view = {begin: 0, end: whole}, totals = trace.names.map(() => 0);
  rows.forEach(row => row.spans.forEach(span => totals[span.name] += span.busy));
  const order = [...totals.keys()].sort((a, b) => totals[b] - totals[a]), last = PALETTE.length - 1;
  const paints = totals.map((_, name) => PALETTE[Math.min(order.indexOf(name), last)]);
  const step = Math.max(2, Math.min(26, Math.floor(520 / rows.length))), gap = step > 5 ? 2 : 0;
  const hasThreads = rows.some(row => row.thread), nameOf = row => hasThreads ? `${row.rank}.${row.thread}` : `rank ${row.rank}`;
  const calls = canvas('MPI calls over time', step * rows.length + 8, (pen, width) => {
    rows.forEach((row, index) => index % Math.ceil(16 / step) || write(pen, nameOf(row), LEFT - 6, 4 + (index + 0.5) * step, 'right'));
    clipToPlot(pen, width, step * rows.length + 8);
    rows.forEach((row, index) => {
      pen.globalAlpha = 0.16;
      pen.fillStyle = colour('useful');
      pen.fillRect(LEFT, 4 + index * step, width, step - gap);
      drawRow(pen, row, view, width, 4 + index * step, step - gap, paints);
    });
  }, (x, y, width) => {
    const row = rows[Math.floor((y - 4) / step)], [from, to] = [x - 1, x + 1].map(edge => timeOfX(view, width, edge));
    const span = row?.spans.filter(each => each.end >= from && each.begin <= to).sort((a, b) => b.busy - a.busy)[0];
    const what = span && (span.calls > 1 ? `${count(span.calls)} calls, the longest an ` : '') + trace.names[span.name];
    return span && `${what}\nrank ${row.rank}, thread ${row.thread}: ${seconds(span.busy)} from ${span.begin.toFixed(6)} s`;
  });
  const charts = [calls, powerChart(power, view, power.length ? 130 : 24, basis)], shown = make('span', {id: 'shown', class: 'faint'});
  const tell = () => shown.textContent = `${seconds(view.end - view.begin)} from ${view.begin.toFixed(6)} s. Scroll to zoom, drag to move.`;
  const keys = order.slice(0, last + 1).map((name, place) => [place < last ? trace.names[name] : 'other calls', paints[name]]);
  section('timeline', 'Timeline', make('p', {}, makeZoomable(charts, view, whole, tell), shown), charts,
    legend([['outside MPI', 'color-mix(in srgb, var(--useful) 25%, transparent)'], ...keys,
      ...power.length ? [[`power (${basis})`, 'var(--energy)']] : []]),
    faint(hasThreads && 'Rows are rank.thread. ', trace.rank_stride > 1 && `One rank in ${trace.rank_stride} is shown. `,
      trace.lacks_threads && 'Some threads are left out. ',
      trace.grain_ns > 0 && `Calls within ${seconds(trace.grain_ns / 1e9)} are joined; 'wattpath export' gives each one.`));
  tell();
}
