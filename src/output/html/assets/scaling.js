// The plots of a scaling study. Threads lie on a logarithmic axis, so a doubling is always equally wide.
const PLOT_HEIGHT = 210, PLOT_TOP = 12, PLOT_BOTTOM = 38;

function shape(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(2).filter(Boolean));
  return element;
}

// An axis is {at, marks}: where a value lies, from 0 to 1, and the values to label.
function linearAxis(values) {
  const top = 1.08 * largest(values) || 1;
  return {at: value => value / top, marks: ticks(0, top, 5)[0]};
}

function logarithmicAxis(values, margin) {
  const logs = values.map(Math.log10), low = Math.min(...logs), span = Math.max(...logs) - low, pad = margin * span || 0.1;
  const at = value => (Math.log10(value) - low + pad) / (span + 2 * pad), [from, to] = [10 ** (low - pad), 10 ** (low + span + pad)];
  const decades = Array.from({length: Math.ceil(span + 2 * pad) + 2}, (_, index) => 10 ** (Math.floor(low - pad) + index));
  const round = decades.flatMap(decade => (span > 2.5 ? [1] : [1, 2, 5]).map(multiple => multiple * decade)).filter(value => value >= from && value <= to);
  return {at, marks: round.length >= 3 ? round : ticks(from, to, 5)[0]};
}

// The first of each size, as those that follow are repeats or other layouts.
const firstOfEachSize = (runs, sizeOf) => runs.filter((run, index) => !index || sizeOf(run) !== sizeOf(runs[index - 1]));

// A plot is {title, say, series, ideal, least, isLogarithmic}. A series is [name, colour, key].
// `ideal` gives a run's ideal value, and `least` its lower bound for a key if that is all it has.
class ScalingPlot {
  constructor(plot, runs, {sizeOf, sizes, describe}) {
    Object.assign(this, {least: () => null, ...plot, sizeOf, sizes});
    this.runs = runs.filter(run => sizeOf(run) > 0).sort((a, b) => sizeOf(a) - sizeOf(b));
    const values = this.runs.flatMap(run => [...this.series.map(([, , key]) => this.least(run, key) ?? run[key]), this.ideal?.(run)]).filter(value => value > 0);
    this.isLogarithmic &&= values.length > 0;
    this.across = logarithmicAxis(this.runs.map(sizeOf), 0.08);
    this.up = this.isLogarithmic ? logarithmicAxis(values, 0.1) : linearAxis(values);
    this.element = make('div', {class: 'plot', 'aria-label': this.title});
    const tell = run => [describe(run), ...this.figuresOf(run)].join('\n'), distance = (run, x) => Math.abs(this.x(run) - x);
    const nearest = x => {
      const least = Math.min(...this.runs.map(run => distance(run, x)));
      return this.runs.filter(run => distance(run, x) === least);
    };
    showTips(this.element, event => nearest(event.clientX - this.element.getBoundingClientRect().left).slice(0, 4).map(tell).join('\n\n'));
    showTipsByKey(this.element, this.runs.length, 1, index => [tell(this.runs[index]), this.x(this.runs[index]), PLOT_HEIGHT - PLOT_BOTTOM]);
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  x(run) {
    return LEFT + (this.element.clientWidth - LEFT - 8) * this.across.at(this.sizeOf(run));
  }

  y(value) {
    return PLOT_TOP + (PLOT_HEIGHT - PLOT_TOP - PLOT_BOTTOM) * (1 - this.up.at(value));
  }

  canShow(value) {
    return value !== null && (value > 0 || !this.isLogarithmic);
  }

  figuresOf(run) {
    const ideal = this.ideal?.(run) ?? null;
    const figures = this.series.map(([name, , key]) => `${name}: ${sayAtLeast(this.say, this.least(run, key) ?? run[key], this.least(run, key) !== null)}`);
    return ideal === null ? figures : [...figures, `Ideal: ${this.say(ideal)}`];
  }

  grid(width) {
    const foot = PLOT_HEIGHT - PLOT_BOTTOM;
    let taken = -Infinity;
    const labelled = firstOfEachSize(this.runs, this.sizeOf).filter(run => this.x(run) - taken >= 40 && (taken = this.x(run)));
    return [
      this.up.marks.map(value => [shape('line', {class: 'rule', x1: LEFT, x2: width, y1: this.y(value), y2: this.y(value)}),
        shape('text', {x: LEFT - 6, y: this.y(value) + 4, 'text-anchor': 'end'}, this.say(value))]),
      labelled.map(run => shape('text', {x: this.x(run), y: foot + 16, 'text-anchor': 'middle'}, count(this.sizeOf(run)))),
      shape('text', {x: (LEFT + width) / 2, y: foot + 32, 'text-anchor': 'middle'}, this.sizes)];
  }

  line(valueOf, attributes) {
    const through = firstOfEachSize(this.runs.filter(run => this.canShow(valueOf(run))), this.sizeOf);
    return shape('polyline', {points: through.map(run => `${this.x(run)},${this.y(valueOf(run))}`).join(' '), ...attributes});
  }

  // A lower bound is an arrow that points up from it, and is on no line.
  marks([, paint, key]) {
    const exact = run => run.complete && this.least(run, key) === null ? run[key] : null;
    return [this.line(exact, {class: 'series', stroke: paint}), this.runs.map(run => {
      const x = this.x(run), least = this.least(run, key);
      if (this.canShow(least)) return shape('path', {class: 'bound', stroke: paint, d: `M${x - 5},${this.y(least)}h10l-5,-9z`});
      return this.canShow(exact(run)) && shape('circle', {cx: x, cy: this.y(run[key]), r: 3.5, fill: paint});
    })];
  }

  incomplete(run) {
    const x = this.x(run), foot = PLOT_HEIGHT - PLOT_BOTTOM;
    const hasTwin = this.runs.some(other => other.complete && this.sizeOf(other) === this.sizeOf(run));
    return shape('g', {class: 'incomplete'}, shape('line', {x1: x, x2: x, y1: PLOT_TOP, y2: foot}),
      shape('text', {transform: `translate(${x - 8},${(PLOT_TOP + foot) / 2}) rotate(-90)`, 'text-anchor': 'middle'}, hasTwin ? 'also an incomplete run' : 'incomplete'));
  }

  draw() {
    const width = this.element.clientWidth, cut = firstOfEachSize(this.runs.filter(run => !run.complete), this.sizeOf);
    this.element.replaceChildren(shape('svg', {width, height: PLOT_HEIGHT, 'aria-hidden': true}, ...this.grid(width), cut.map(run => this.incomplete(run)),
      this.ideal && this.line(this.ideal, {class: 'ideal'}), ...this.series.map(series => this.marks(series))));
  }
}

function scalingPlots({runs, rows, leaves, scaling}) {
  const isWeak = scaling === 'weak', hasThreads = runs.every(run => !run.complete || run.threads !== null), hasIdeal = hasThreads && runs[0].complete;
  const seriesOf = (...keys) => keys.map((key, index) =>
    [rows.find(row => row.key === key).label + (runs.some(run => run[`${key}_uncertainty`] > 0) ? ' (estimated)' : ''), PALETTE[index], key]);
  // Joules of different bases are different series, so that no line joins them.
  const bases = [...new Set(runs.map(run => run.energy_basis).filter(Boolean))];
  const byBasis = key => bases.map((basis, index) => [basis, PALETTE[index], `${key} ${basis}`]);
  const shown = runs.map(run => ({...run, ...Object.fromEntries(['joules', 'least_joules', 'energy_delay'].flatMap(
    key => bases.map(basis => [`${key} ${basis}`, run.energy_basis === basis ? run[key] : null])))}));
  const plots = [
    {title: 'Speed-up', say: ratio, series: seriesOf('speedup'), ideal: hasIdeal ? run => run.ideal_speedup : null, isLogarithmic: true},
    {title: 'Time', say: seconds, series: seriesOf('seconds'), ideal: hasIdeal ? run => run.ideal_seconds : null, least: run => run.least_seconds, isLogarithmic: !isWeak},
    {title: 'Efficiency', say: factor, series: seriesOf('global', 'parallel', 'computation_scalability'), ideal: () => 1},
    {title: 'Parts of the parallel efficiency', say: factor, series: seriesOf(...leaves), ideal: () => 1},
    {title: `Energy to solution (${bases.join('; ')})`, say: joules, series: byBasis('joules'), least: (run, key) => run[run.at_least ? key : `least_${key}`]},
    {title: `Energy-delay product (${bases.join('; ')})`, say: jouleSeconds, series: byBasis('energy_delay'), least: (run, key) => run.at_least ? run[key] : null}];
  const axis = {sizeOf: run => hasThreads ? run.threads ?? run.size ?? run.ranks : run.ranks, sizes: hasThreads ? 'threads' : 'ranks',
    describe: run => `${run.name}, ${shapeOf(run)}${run.complete ? '' : ', incomplete'}`};
  return plots.filter(({series}) => shown.some(run => series.some(([, , key]) => run[key] !== null))).map(plot => make('div', {},
    make('h3', {}, plot.title, plot.isLogarithmic && make('span', {class: 'faint'}, ' (logarithmic)')),
    new ScalingPlot(plot, shown, axis).element, plot.series.length > 1 && legend(plot.series)));
}

function addScalingPlots(study) {
  const {runs} = study, hasBounds = runs.some(run => !run.complete || run.at_least);
  section('plots', '', make('div', {class: 'columns'}, scalingPlots(study)),
    faint('The dashed line is the ideal: every thread does as much in a second as in the first run. Threads are on a logarithmic axis. ',
      new Set(runs.map(run => run.size)).size < runs.length && 'Lines go through the first run of each size. ',
      hasBounds && 'A triangle is a lower bound, and no line goes through it.'));
}
