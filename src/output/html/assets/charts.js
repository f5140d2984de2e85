// Charts on canvases, which redraw when their width or the colour scheme changes.
const LEFT = 64, RIGHT = 24, BOTTOM = 22;
const PALETTE = ['#3d74c9', '#d1495b', '#a055c0', '#1f9aa8', '#8a9a1f', '#e07fb8', '#8d6e5a', '#7d8794'];
const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// `draw` gets the pen and the width. `describe` gives the text for a point, if there is any.
function canvas(label, height, draw, describe) {
  const element = make('canvas', {role: 'img', 'aria-label': label, style: `height:${height}px`});
  element.redraw = () => {
    const width = element.clientWidth, pen = element.getContext('2d');
    element.width = width * devicePixelRatio;
    element.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    draw(pen, width);
  };
  new ResizeObserver(element.redraw).observe(element);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', element.redraw);
  showTips(element, event => describe(event.offsetX, event.offsetY, element.clientWidth));
  return element;
}

function write(pen, text, x, y, align) {
  pen.fillStyle = colour('faint');
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

// Round numbers from `low` to `high`, and the step between them.
function ticks(low, high, most) {
  const rough = (high - low) / most || 1, unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find(multiple => multiple * unit >= rough), found = [];
  for (let index = Math.ceil(low / step); index * step <= high * (1 + 1e-12); index++) found.push(index * step);
  return [found, step];
}

// Draws the vertical axis, and gives the function from a value to its height.
function valueAxis(pen, width, height, most, say) {
  const top = 1.08 * most || 1, yOf = value => 8 + (height - BOTTOM - 8) * (1 - value / top);
  for (const value of ticks(0, top, 5)[0]) {
    write(pen, say(value), LEFT - 6, yOf(value), 'right');
    pen.fillStyle = colour('rule');
    pen.fillRect(LEFT, Math.round(yOf(value)), width - LEFT - RIGHT, 1);
  }
  return yOf;
}

// One place for each item. A series is [name, colour, value of an item].
function itemChart(label, items, nameOf, series, say, isStacked) {
  const height = 190, slot = width => (width - LEFT - RIGHT) / items.length;
  const values = item => series.map(([, , valueOf]) => valueOf(item));
  const describe = item => item && [nameOf(item)[1], ...series.map(([name, , valueOf]) => `${name}: ${say(valueOf(item))}`)].join('\n');
  const chart = canvas(label, height, (pen, width) => {
    const most = largest(items.map(item => (isStacked ? sum : largest)(values(item))));
    const yOf = valueAxis(pen, width, height, most, say), xOf = index => LEFT + (index + 0.5) * slot(width);
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(48 / slot(width)))), stacked = items.map(() => 0);
    items.forEach((item, index) => index % every || write(pen, nameOf(item)[0], xOf(index), height - 10, 'center'));
    for (const [, paint, valueOf] of series) {
      pen.fillStyle = pen.strokeStyle = paint.startsWith('#') ? paint : colour(paint);
      pen.lineWidth = 2;
      pen.beginPath();
      items.forEach((item, index) => {
        const value = valueOf(item), thickness = Math.min(slot(width) * 0.85, 70);
        if (value === null) return;
        if (isStacked) {
          const base = yOf(stacked[index]), top = yOf(stacked[index] += value);
          pen.fillRect(xOf(index) - thickness / 2, top, thickness, base - top);
        } else {
          pen.lineTo(xOf(index), yOf(value));
          pen.fillRect(xOf(index) - 3, yOf(value) - 3, 6, 6);
        }
      });
      pen.stroke();
    }
  }, (x, y, width) => describe(items[Math.floor((x - LEFT) / slot(width))]));
  showTipsByKey(chart, items.length, 1, index => [describe(items[index]), LEFT + (index + 0.5) * slot(chart.clientWidth), height - BOTTOM]);
  return chart;
}

function matrixChart({cells, group_size: size}, ranks) {
  const side = Math.ceil(ranks / size), most = largest(cells.map(cell => cell[2]));
  const height = Math.min(300, 44 * side + BOTTOM), step = width => Math.min(width - LEFT, height - BOTTOM) / side;
  const name = index => size > 1 ? `ranks ${index * size}–${Math.min((index + 1) * size, ranks) - 1}` : `rank ${index}`;
  function describe(from, to) {
    const cell = cells.find(each => each[0] === from && each[1] === to), isInside = [from, to].every(index => index >= 0 && index < side);
    return isInside && `${name(from)} to ${name(to)}\n${cell ? `${bytes(cell[2])} in ${plural(cell[3], 'message')}` : 'no messages'}`;
  }
  const chart = canvas('Send matrix', height, (pen, width) => {
    const cell = step(width), every = 2 ** Math.max(0, Math.ceil(Math.log2(44 / cell)));
    for (let index = 0; index < side; index += every) {
      write(pen, index * size, LEFT - 6, Math.max((index + 0.5) * cell, 6), 'right');
      write(pen, index * size, LEFT + (index + 0.5) * cell, side * cell + 12, 'center');
    }
    pen.strokeStyle = colour('rule');
    pen.strokeRect(LEFT, 0.5, side * cell, side * cell);
    pen.fillStyle = colour('mpi');
    for (const [from, to, sent] of cells) {
      pen.globalAlpha = 0.2 + 0.8 * (sent / most || 0);
      pen.fillRect(LEFT + to * cell, from * cell, cell, cell);
    }
  }, (x, y, width) => describe(Math.floor(y / step(width)), Math.floor((x - LEFT) / step(width))));
  showTipsByKey(chart, side, side, (to, from) => [describe(from, to), LEFT + (to + 0.5) * step(chart.clientWidth), (from + 0.5) * step(chart.clientWidth)]);
  return chart;
}
