// Elements, figures and tables. Text from the data only ever becomes a text node.
const data = JSON.parse(document.getElementById('data').textContent);
const main = document.querySelector('main');

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(2).filter(child => child || child === 0));
  return element;
}

function section(id, title, ...children) {
  return main.appendChild(make('section', {id}, title && make('h2', {}, title), ...children));
}

const faint = (...text) => make('p', {class: 'faint'}, ...text);
const warning = text => make('p', {class: 'warning'}, text);
const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const largest = numbers => numbers.reduce((most, number) => Math.max(most, number), 0);
const orDash = say => value => value === null || value === undefined ? '–' : say(value);
const fileName = path => path.split('/').pop();

// Says a number to the nearest digit. Its `down` is for a lower bound, and its `up` for an upper one.
// `say` gets the number, and a function that rounds a number to a power of ten.
function formatter(say) {
  // Twelve digits drop what binary arithmetic has added, as in 100 × 0.07.
  const by = round => orDash(value => say(value, (number, power) => round(Number((number / 10 ** power).toPrecision(12))) * 10 ** power));
  return Object.assign(by(Math.round), {down: by(Math.floor), up: by(Math.ceil)});
}

// These take a formatter. A range is rounded outwards.
const asBound = (say, isLowerBound) => isLowerBound ? say.down : say;
const sayAtLeast = (say, value, isLowerBound) => isLowerBound && value !== null ? `at least ${say.down(value)}` : say(value);
const sayRange = (say, least, most) => `${say.down(least)} to ${say.up(most)}`;

const count = orDash(value => Math.round(value).toLocaleString('en-US'));
const plural = (number, word) => `${count(number)} ${word}${number === 1 ? '' : 's'}`;
const factor = formatter((value, round) => round(value, -3).toFixed(3));
const sayFollowed = share => `${Number(Math.min(100 * share, 99.9).toPrecision(3))}%`;
const percent = formatter((value, round) => {
  const decimals = value < 0.1 || (value > 0.99 && value < 1) ? 1 : 0;
  return `${round(100 * value, -decimals).toFixed(decimals)}%`;
});

const powerOf = value => Math.floor(Math.log10(Math.abs(value)) + 1e-12);

function amount(unit, mostStep = 5) {
  return formatter((value, round) => {
    if (!value) return `0 ${unit}`;
    const rounded = round(value, Math.min(powerOf(value) - 2, 3 * mostStep));
    const step = Math.max(-3, Math.min(Math.floor(powerOf(rounded) / 3), mostStep)), scaled = rounded / 1000 ** step;
    const prefix = ['n', 'µ', 'm', '', 'k', 'M', 'G', 'T', 'P'][step + 3];
    return `${powerOf(scaled) >= 2 ? count(scaled) : scaled.toPrecision(3)} ${prefix}${unit}`;
  });
}
const seconds = amount('s', 0), joules = amount('J'), watts = amount('W');
const inBytes = say => orDash(value => value < 1000 ? `${count(value)} B` : say(value));
const bytes = Object.assign(inBytes(amount('B')), {down: inBytes(amount('B').down), up: inBytes(amount('B').up)});

// A name that wraps at its scopes and folders. A part longer than `letters` also wraps between its words.
function breakable(name, letters = 40) {
  const words = part => part.length > letters ? part.split(/(?<=[_.])|(?<=[a-z])(?=[A-Z])/) : [part];
  const parts = String(name).split(/(?<=::|[/ ]|,(?!\d)|\w[(<])/).flatMap(words);
  return make('span', {}, parts.map((part, index) => [/\S$/.test(parts[index - 1] ?? '') && make('wbr', {}), part]));
}

// A cell with a remark below it.
const twoLines = (text, ...remark) => [breakable(text), make('div', {class: 'faint'}, ...remark)];

// A cell of a tree. Its indent does not depend on how its text wraps.
const treeCell = (depth, ...content) => make('div', {class: depth ? 'branch' : '', style: `--depth:${depth}`}, ...content);

// Explains words where they are used. An entry is [word, meaning], or false.
function terms(...entries) {
  return make('dl', {class: 'faint'}, entries.filter(Boolean).map(([word, meaning]) => make('div', {}, make('dt', {}, `${word}:`), ' ', make('dd', {}, meaning))));
}

function bar(share, colour) {
  const width = 100 * Math.max(0, Math.min(share || 0, 1));
  return make('div', {class: 'bar'}, make('div', {style: `width:${width}%;background:${colour}`}));
}

function legend(entries) {
  return faint(entries.map(([text, colour]) => [make('span', {class: 'entry'}, make('span', {class: 'key', style: `background:${colour}`}), text), ' ']));
}

// On a narrow page, a first column of text gets a line to itself, above the row's figures.
function tableOf(heads, body) {
  const layout = heads[0].classList.contains('text') ? {class: 'named', style: `--figures:${heads.length - 1}`} : {};
  return make('table', layout, make('thead', {}, make('tr', {}, heads)), body);
}

// What a table scrolls in. It says so if some columns are out of view.
function scroller(content, isTall) {
  const box = make('div', {class: isTall ? 'scroll tall' : 'scroll'}, content), hint = faint('Scroll the table sideways for more columns.');
  const observer = new ResizeObserver(() => {
    hint.hidden = box.scrollWidth <= box.clientWidth + 1;
    box.tabIndex = !hint.hidden || box.scrollHeight > box.clientHeight + 1 ? 0 : -1;
  });
  hint.hidden = true;
  [box, content].forEach(element => observer.observe(element));
  return make('div', {}, box, hint);
}

// A column is [heading, value of a row, how to say it]. Without the last it is text, which a fourth item may dress.
// Either function gets the value and the row, and gives text or elements. With `sortedBy`, the headings sort.
function table(columns, rows, sortedBy) {
  const body = make('tbody', {}), style = column => column[2] ? {} : {class: 'text'};
  const cell = (column, row) => make('td', style(column), (column[2] || column[3] || (text => breakable(text)))(column[1](row), row));
  const fill = shown => body.replaceChildren(...shown.map(row => make('tr', {}, columns.map(column => cell(column, row)))));
  const heads = columns.map(column => make('th', {scope: 'col', ...style(column)}, sortedBy === undefined ? column[0] : make('button', {}, column[0])));
  const box = scroller(tableOf(heads, body), sortedBy !== undefined), collator = new Intl.Collator('en', {numeric: true});
  // Unknown figures come last in both directions. Text, and the numbers that name the rows, start with the least.
  function sort(index) {
    const [, valueOf, say] = columns[index], before = heads[index].getAttribute('aria-sort');
    const sign = before ? (before === 'ascending' ? -1 : 1) : (say && index ? -1 : 1);
    const order = (a, b) => (a === null) - (b === null) || sign * (say ? a - b : collator.compare(a, b));
    heads.forEach(head => head.removeAttribute('aria-sort'));
    heads[index].setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
    fill([...rows].sort((a, b) => order(valueOf(a) ?? null, valueOf(b) ?? null)));
    box.firstChild.scrollTop = 0;
  }
  if (sortedBy === undefined) {
    fill(rows);
  } else {
    heads.forEach((head, index) => head.addEventListener('click', () => sort(index)));
    sort(sortedBy);
  }
  return box;
}
