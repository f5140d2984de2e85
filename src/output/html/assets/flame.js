// The sampled call stacks as a flame graph, with each function below its caller.
const FRAME_HEIGHT = 20, LETTER_WIDTH = 7, LEAST_FRAME_SHARE = 0.001;

// The first frame stands for the whole run.
function unpackFrames({functions, frames: packed, totals}, whole) {
  const frames = [{name: whole, label: whole, module: '', isStandIn: true, figures: totals, depth: 0, callees: []}];
  for (const [callerNumber, number, ...figures] of packed) {
    const [name, label, module, file, isStandIn] = functions[number], caller = frames[callerNumber];
    frames.push({name, label, module, file, isStandIn, figures, caller, depth: caller.depth + 1, callees: []});
    caller.callees.push(frames.at(-1));
  }
  return frames;
}

// The modules with the most time of their own get a colour each. Gives it, and the legend.
function modulePaints(frames) {
  const own = new Map(), tint = paint => `color-mix(in srgb, ${paint} 45%, var(--card))`;
  for (const {module, figures, callees} of frames.filter(frame => frame.module))
    own.set(module, (own.get(module) ?? 0) + figures[0] - sum(callees.map(callee => callee.figures[0])));
  const palette = ['var(--energy)', ...PALETTE.slice(0, -2)], rest = tint(PALETTE.at(-1));
  const paints = new Map([...own].sort((a, b) => b[1] - a[1]).slice(0, palette.length).map(([module], place) => [module, tint(palette[place])]));
  return [frame => frame.isStandIn ? 'var(--rule)' : paints.get(frame.module) ?? rest, [...paints, ...own.size > paints.size ? [['other files', rest]] : []]];
}

// The frames that are wide enough to see, as {frame, left, width} in shares of the zoomed one.
function layOutFrames(zoomed, figure) {
  const boxes = [], total = zoomed.figures[figure];
  for (let frame = zoomed.caller; frame; frame = frame.caller) boxes.unshift({frame, left: 0, width: 1});
  (function place(frame, left, width) {
    boxes.push({frame, left, width});
    for (const callee of [...frame.callees].sort((a, b) => b.figures[figure] - a.figures[figure])) {
      const share = callee.figures[figure] / total;
      if (!(share >= LEAST_FRAME_SHARE)) break;
      place(callee, left, share);
      left += share;
    }
  })(zoomed, 0, 1);
  return boxes;
}

// The outer scopes of a name say the least, so a narrow bar drops them first.
function fittedLabel(label, letters) {
  while (label.length > letters && /^\w+::/.test(label)) label = label.replace(/^\w+::/, '');
  return letters >= 3 ? label : '';
}

// A match within a match counts once.
const matchedFigure = (frame, figure, matches) =>
  matches(frame) ? frame.figures[figure] : sum(frame.callees.map(callee => matchedFigure(callee, figure, matches)));

// The box that an arrow key leads to, if there is one.
function neighbour(boxes, from, key) {
  const row = boxes.filter(box => box.frame.depth === from.depth), at = row.findIndex(box => box.frame === from);
  return {ArrowLeft: row[at - 1], ArrowRight: row[at + 1], ArrowUp: boxes.find(box => box.frame === from.caller),
    ArrowDown: boxes.find(box => box.frame.caller === from)}[key];
}

// A figure is {index, label, say, of}: its place in a frame, its button, its unit, and what its total is.
class FlameGraph {
  constructor(frames, figures, paintOf) {
    Object.assign(this, {root: frames[0], zoomed: frames[0], chosen: frames[0], figures, figure: figures[0], paintOf, query: ''});
    this.plot = make('div', {class: 'frames'});
    this.element = make('div', {class: 'flame', tabindex: 0, role: 'application', 'aria-label': 'Flame graph', 'aria-describedby': 'flame-help'}, this.plot);
    this.status = make('p', {id: 'chosen', 'aria-live': 'polite'});
    this.found = make('span', {id: 'matched', class: 'faint', 'aria-live': 'polite'});
    this.plot.addEventListener('click', ({target}) => target.frame && this.zoom(target.frame));
    this.element.addEventListener('keydown', event => this.press(event.key) && event.preventDefault());
    showTips(this.plot, ({target}) => target.frame && this.describe(target.frame));
    new ResizeObserver(() => this.label()).observe(this.plot);
    this.draw();
  }

  describe(frame) {
    const shares = this.figures.map(({index, say, of}) => `${say(frame.figures[index])}, ${percent(frame.figures[index] / this.root.figures[index])} of ${of}`);
    return [frame.name, [frame.file, frame.module].filter(Boolean).join(' in '), ...shares].filter(Boolean).join('\n');
  }

  draw() {
    this.boxes = layOutFrames(this.zoomed, this.figure.index);
    for (const box of this.boxes) {
      const {frame, left, width} = box;
      const style = `left:${100 * left}%;width:${100 * width}%;top:${frame.depth * FRAME_HEIGHT}px;background:${this.paintOf(frame, this.figure)}`;
      box.element = Object.assign(make('div', {style}), {frame});
      box.element.classList.toggle('caller', frame.depth < this.zoomed.depth);
    }
    this.plot.style.height = `${(largest(this.boxes.map(box => box.frame.depth)) + 1) * FRAME_HEIGHT}px`;
    this.plot.replaceChildren(...this.boxes.map(box => box.element));
    this.label();
    this.search(this.query);
    this.choose(this.zoomed);
  }

  label() {
    const pixels = this.plot.clientWidth;
    for (const {frame, width, element} of this.boxes) element.textContent = fittedLabel(frame.label, width * pixels / LETTER_WIDTH);
  }

  choose(frame) {
    this.chosen = frame;
    this.boxes.forEach(box => box.element.classList.toggle('chosen', box.frame === frame));
    this.status.textContent = this.describe(frame).replaceAll('\n', ' · ');
    // Only the graph scrolls, so that the page stays where the reader has put it.
    const top = frame.depth * FRAME_HEIGHT, {scrollTop, clientHeight} = this.element;
    if (top < scrollTop || top + FRAME_HEIGHT > scrollTop + clientHeight) this.element.scrollTop = top - clientHeight / 4;
  }

  zoom(frame) {
    // A frame may have no part in the figure, such as one that is never on the critical path.
    while (frame.caller && !frame.figures[this.figure.index]) frame = frame.caller;
    this.zoomed = frame;
    this.draw();
  }

  weighBy(figure) {
    this.figure = figure;
    this.zoom(this.zoomed);
  }

  search(query) {
    this.query = query;
    const sought = query.toLowerCase(), {index, say, of} = this.figure;
    const matches = frame => Boolean(query && frame.caller) && frame.name.toLowerCase().includes(sought);
    this.plot.classList.toggle('searched', Boolean(query));
    this.boxes.forEach(box => box.element.classList.toggle('match', matches(box.frame)));
    const matched = matchedFigure(this.root, index, matches);
    this.found.textContent = query && (matched ? `${say(matched)}, ${percent(matched / this.root.figures[index])} of ${of}` : 'no match');
  }

  // False for a key that means nothing here.
  press(key) {
    if (key === 'Enter' || key === ' ') this.zoom(this.chosen);
    else if (key === 'Escape') this.zoom(this.root);
    else if (key.startsWith('Arrow')) this.choose(neighbour(this.boxes, this.chosen, key)?.frame ?? this.chosen);
    else return false;
    return true;
  }
}

function flameControls(graph) {
  const choices = graph.figures.map(figure => {
    const radio = Object.assign(make('input', {type: 'radio', name: 'figure', autocomplete: 'off'}), {checked: figure === graph.figure});
    radio.addEventListener('change', () => graph.weighBy(figure));
    return make('label', {}, radio, figure.label);
  });
  const whole = make('button', {}, 'Whole run');
  const search = make('input', {type: 'search', placeholder: 'Find a function', 'aria-label': 'Find a function', autocomplete: 'off'});
  whole.addEventListener('click', () => graph.zoom(graph.root));
  search.addEventListener('input', () => graph.search(search.value));
  return make('div', {class: 'controls'}, choices.length > 1 && choices, whole, search, graph.found);
}

// `known` has the label, say and of for each figure of a frame.
const figuresWithWidth = (flame, known) => known.map((figure, index) => ({...figure, index})).filter(({index}) => flame.totals[index] > 0);

const flameHelp = (meaning, leftOut) => make('p', {id: 'flame-help', class: 'faint'}, meaning,
  ' Click a bar to zoom, or choose one with the arrow keys and press Enter; Escape shows the whole run. ',
  leftOut > 0 && `${plural(leftOut, 'bar')}, the lightest or deepest, count only in their callers, so a search may find too little; ‘wattpath export’ gives all.`);

// `whole` names the outermost bar.
function addFlameGraph(flame, whole, known) {
  const figures = figuresWithWidth(flame, known);
  if (!figures.length) return;
  const frames = unpackFrames(flame, whole), [paintOf, keys] = modulePaints(frames), graph = new FlameGraph(frames, figures, paintOf);
  section('flame', 'Flame graph', flameControls(graph), graph.element, graph.status, legend(keys),
    flameHelp('Each bar is a function, below the one that called it, and as wide as its share with all that it calls.', flame.left_out));
}
