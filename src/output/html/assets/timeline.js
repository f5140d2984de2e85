// Every thread over time, with the critical path through them and the power below. Tables link to it.
let theTimeline;

// What is shown and chosen. `changed` draws it, and `reveal` brings a row into the window.
function makeTimeline() {
  const rows = unpackRows(), axis = axisSeconds(), ends = rows.map(row => row.end);
  // The trace of an unfinished run goes on after its results. The ranks of any run start and stop a little apart.
  const whole = (data.run.complete ? axis : largest([axis, ...ends])) || largest(ends) || 1;
  const least = -largest(rows.map(row => -row.begin)), most = largest([whole, ...ends]), view = {begin: 0, end: whole};
  function show(begin, length) {
    length = Math.min(Math.max(length, 1e-7, most * 1e-12), most - least);
    view.begin = Math.min(Math.max(begin, least), most - length);
    view.end = view.begin + length;
    self.changed();
  }
  const self = {
    rows, view, whole, chosen: null, path: rows.flatMap(row => row.path).sort((a, b) => a.end - b.end),
    zoom: (by, at = (view.begin + view.end) / 2) => show(at - (at - view.begin) * by, (view.end - view.begin) * by),
    pan: by => show(view.begin + by, view.end - view.begin),
    showAll: () => show(0, whole),
    showChosen() {
      const span = self.chosen?.span, length = span && Math.min(Math.max(3 * (span.end - span.begin), 1e-6), whole);
      if (span) show(Math.max(Math.min((span.begin + span.end - length) / 2, Math.max(span.end, whole) - length), Math.min(span.begin, 0)), length);
    },
    choose(row, span, moment) {
      const length = view.end - view.begin, isHidden = span && (span.end < view.begin || span.begin > view.end);
      self.chosen = row ? {row, span, moment} : null;
      show(isHidden ? span.begin - length / 4 : view.begin, length);
      if (row) self.reveal(row);
    },
  };
  return self;
}

const timeline = () => theTimeline ??= makeTimeline();

function drawChoice(pen, {row, span}, view, width, top, height) {
  const [left, right] = span ? [span.begin, span.end].map(time => Math.max(LEFT, Math.min(xOfTime(view, width, time), width - RIGHT))) : [LEFT, width - RIGHT];
  if (span && (span.end < view.begin || span.begin > view.end)) return;
  pen.strokeStyle = colour('ink');
  pen.lineWidth = 2;
  pen.strokeRect(left - 1, top - 1, right - left + 2, height + 2);
}

function rowsChart(self) {
  const {rows, view} = self, step = Math.max(4, Math.min(28, Math.floor(560 / rows.length))), height = step - (step > 7 ? 2 : 1);
  const tops = new Map(rows.map((row, index) => [row, 4 + index * step])), rowAt = y => rows[Math.floor((y - 4) / step)];
  const hasThreads = rows.some(row => row.kind === 'thread' && row.number);
  const heading = row => row.kind === 'regions' ? 'regions' : hasThreads ? `${row.rank}.${row.number}` : `rank ${row.rank}`;
  function find(x, y, reach) {
    const row = rowAt(y), [time, beside] = [x, x + reach].map(at => timeOfX(view, chart.clientWidth, at));
    return [row, row && x >= LEFT && x <= chart.clientWidth - RIGHT ? spanAt(row, time, beside - time) : undefined];
  }
  const chart = canvas('The threads over time', step * rows.length + 8, (pen, width) => {
    const colours = Object.fromEntries(['useful', 'other', 'card', 'ink'].map(name => [name, colour(name)]));
    let free = 0;
    for (const row of rows.filter(each => step >= 14 || each.kind === 'thread'))
      if (tops.get(row) >= free && (step >= 14 || !row.number || rows[0].rank === rows.at(-1).rank)) {
        write(pen, heading(row), LEFT - 6, Math.max(tops.get(row) + height / 2, 6), 'right');
        free = tops.get(row) + 14;
      }
    pen.save();
    clipToPlot(pen, width, step * rows.length + 8);
    rows.forEach(row => drawRow(pen, row, view, width, tops.get(row), height, colours));
    drawPathLinks(pen, self.path, view, width, row => tops.get(row) + height / 2);
    pen.restore();
    if (self.chosen) drawChoice(pen, self.chosen, view, width, tops.get(self.chosen.row), height);
  }, (x, y) => {
    const [row, span] = find(x, y, 1);
    return span && saySpan(span, row);
  });
  self.reveal = row => {
    const y = chart.getBoundingClientRect().top + tops.get(row), margin = Math.min(90, innerHeight / 3);
    scrollBy(0, Math.min(y - margin, 0) + Math.max(y + step + margin - innerHeight, 0));
  };
  followKeys(chart, self);
  followPointers(chart, self, event => {
    const {left, top} = chart.getBoundingClientRect();
    hideTip();
    self.choose(...find(event.clientX - left, event.clientY - top, event.pointerType === 'touch' ? 6 : 2));
  });
  return chart;
}

function timelineRemarks(self, steps) {
  const {rows, path} = self, {grain_ns: grain, lacks_threads: lacksThreads, lacks_regions: lacksRegions} = data.timeline;
  const ranks = new Set(rows.map(row => row.rank)).size, followed = data.model.followed_share;
  return [rows.some(row => row.kind === 'thread' && row.number) && 'A row is named rank.thread. ',
    ranks < data.run.ranks && `${count(ranks)} of the ${count(data.run.ranks)} ranks are shown. `,
    lacksThreads && 'Some threads are left out. ', lacksRegions && 'Some nested regions are left out. ',
    path.length ? `The critical path is ${followed !== null && followed < 1 ? 'an estimate, ' : ''}drawn in each piece of work that had a sample of its call stack, so short pieces may be missing. `
      : 'This trace has no marks of the critical path, which take sampled call stacks and efficiency factors. ',
    path.length > 0 && !data.run.complete && 'The piece that was under way when the run last saved has no mark. ',
    grain > 0 && `Events within ${seconds(grain / 1e9)} are joined; 'wattpath export' gives each one. `, sayStops(),
    self.whole > 1.02 * axisSeconds() && `The trace goes on after the ${seconds(axisSeconds())} that the figures cover. `, sayPowerGaps(steps, self.whole)];
}

function addTimeline() {
  if (!hasTimeline) return;
  const self = timeline(), {view, rows} = self, keys = paintLabels(rows), steps = powerSteps(self.whole);
  const charts = [rowsChart(self), powerChart(steps, view, steps.length ? 130 : 24)];
  const shown = make('span', {id: 'shown', class: 'faint'}), details = make('p', {id: 'event', 'aria-live': 'polite'});
  followPointers(charts[1], self);
  self.changed = () => {
    const {row, span} = self.chosen ?? {}, text = span ? saySpan(span, row) : row ? nameOfRow(row) : 'Click or tap an event for its peer, bytes and line.';
    shown.textContent = `${seconds(view.end - view.begin)} from ${view.begin.toFixed(6)} s`;
    if (details.textContent !== text) details.textContent = text;
    charts.forEach(chart => chart.redraw());
  };
  const buttons = [['Zoom in', () => self.zoom(0.5)], ['Zoom out', () => self.zoom(2)], ['Whole run', self.showAll]].map(([text, act]) => {
    const button = make('button', {}, text);
    button.addEventListener('click', act);
    return button;
  });
  section('timeline', 'Timeline', make('div', {class: 'controls'}, buttons, shown), make('div', {}, details, charts),
    legend([[nameOfWork().toLowerCase().replace('mpi', 'MPI'), 'color-mix(in srgb, var(--useful) 25%, transparent)'], ...self.path.length ? [['critical path', 'var(--ink)']] : [], ...keys,
      ...data.timeline.labels.some(label => label.kind === 'idle') ? [['idle OpenMP worker', 'var(--other)']] : [], ...steps.length ? [[`power (${basis})`, 'var(--energy)']] : []]),
    faint(timelineRemarks(self, steps)),
    faint('Drag or swipe sideways to move, and pinch or Ctrl-scroll to zoom. Keys: the arrows choose an event, Enter zooms to it, + and − zoom, ',
      'Shift with an arrow moves, 0 shows the whole run', self.path.length > 0 && ', and n and p follow the critical path', '.'));
  self.changed();
}

// The row and the event of a mark, which is exact even where the row has joined it with others.
function eventOfMark({row: index, span: numbers}) {
  const row = timeline().rows.find(each => each.index === index), [span] = unpackSpans(numbers);
  return row && [row, span.label?.kind === 'idle' ? cropped(span, row) : span];
}

const longestOf = found => found.reduce((most, next) => !most || next[1].busy > most[1].busy ? next : most, null);
const longestWith = test => {
  const marks = data.timeline.labels.filter(label => label.longest && test(label)).map(label => label.longest);
  return marks.length > 0 && (() => longestOf(marks.map(eventOfMark).filter(Boolean)));
};

// A barrier on the line of a parallel region is part of that region's site.
function isAtSite(label, site) {
  const isThere = site.file ? label.line === site.line && fileName(site.file).startsWith(label.file.replace(/…$/, '')) : !label.line && label.address === site.address;
  return isThere && (plainName(label) === site.kind || (site.kind === 'omp parallel' && label.kind === 'wait'));
}

// All of a worker's idle times have one label, and only its last belongs to the site without a place.
function lastIdle() {
  const found = timeline().rows.map(row => [row, row.events.at(-1)]).filter(([, span]) => span?.label.kind === 'idle');
  return found.length > 0 && (() => longestOf(found));
}

// Each gives a function that finds [row, event], or false if the timeline has no such thing.
const FINDERS = {
  site: site => site.module ? longestWith(label => isAtSite(label, site)) : site.kind === 'omp idle' && lastIdle(),
  call: name => longestWith(label => label.kind === 'call' && plainName(label) === name),
  region: name => longestWith(label => label.kind === 'region' && (label.name === name || (label.name.endsWith('…') && name.startsWith(label.name.slice(0, -1))))),
  hotspot({number, label}) {
    const found = data.timeline.hotspots.find(each => each.number === number);
    return found && (() => {
      const [row, span] = eventOfMark(found.stretch);
      return [row, {...span, label: null, of: label}];
    });
  },
  // An instrumented function has only its name in common with a sampled one.
  function(name) {
    const sampled = data.hotspots.items.filter(row => row.label === withoutParameters(name));
    return sampled.length === 1 && FINDERS.hotspot(sampled[0]);
  },
  rank: rank => timeline().rows.some(row => row.rank === rank) && (() => [timeline().rows.find(row => row.rank === rank && row.kind === 'thread')]),
  // Where events are joined, their peers are not kept.
  pair: ([from, to]) => FINDERS.rank(from) && (() => longestOf(timeline().rows.filter(row => row.rank === from || row.rank === to).flatMap(
    row => row.events.filter(span => (row.rank === from && span.to === to) || (row.rank === to && span.from === from)).map(span => [row, span]))) ?? FINDERS.rank(from)()),
};

// A cell that leads to its longest event in the timeline, if that has one. `kind` is a key of FINDERS.
function inTimeline(kind, target, content) {
  const find = hasTimeline && FINDERS[kind](target);
  if (!find) return content;
  const link = make('a', {href: '#timeline', title: 'Show in the timeline'}, content);
  // The browser has jumped by then, and its Back button returns to the table.
  link.addEventListener('click', () => setTimeout(() => {
    const [row, span] = find() ?? [];
    document.querySelector('#timeline canvas').focus({preventScroll: true});
    timeline().choose(row, span);
    (span ? timeline().showChosen : timeline().showAll)();
  }));
  return link;
}
