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
const count = orDash(value => Math.round(value).toLocaleString('en-US'));
const factor = orDash(value => value.toFixed(3));
const percent = orDash(value => `${(100 * value).toFixed(value < 0.1 || (value > 0.99 && value < 1) ? 1 : 0)}%`);
const sayFollowed = share => `${Number(Math.min(100 * share, 99.9).toPrecision(3))}%`;
const fileName = path => path.split('/').pop();
const plural = (number, word) => `${count(number)} ${word}${number === 1 ? '' : 's'}`;

function amount(unit, mostStep = 5) {
  return orDash(value => {
    const step = value ? Math.floor(Math.log10(Math.abs(value) * 1.0005) / 3) : 0;
    const used = Math.max(-3, Math.min(step, mostStep)), scaled = value / 1000 ** used;
    const prefix = ['n', 'µ', 'm', '', 'k', 'M', 'G', 'T', 'P'][used + 3];
    return `${Math.abs(scaled) >= 100 || !value ? count(scaled) : scaled.toPrecision(3)} ${prefix}${unit}`;
  });
}
const seconds = amount('s', 0), joules = amount('J'), watts = amount('W');
const bytes = orDash(value => value < 1000 ? `${count(value)} B` : amount('B')(value));

function bar(share, colour) {
  const width = 100 * Math.max(0, Math.min(share || 0, 1));
  return make('div', {class: 'bar'}, make('div', {style: `width:${width}%;background:${colour}`}));
}

function legend(entries) {
  return faint(entries.map(([text, colour]) => [make('span', {class: 'entry'}, make('span', {class: 'key', style: `background:${colour}`}), text), ' ']));
}

// A column is [heading, value of a row, how to say it]. Without the last it is text, which a fourth item may dress.
function table(columns, rows, sortedBy) {
  const body = make('tbody', {}), style = column => column[2] ? {} : {class: 'text'};
  const fill = () => body.replaceChildren(...rows.map(row => make('tr', {}, columns.map(
    column => make('td', style(column), (column[2] || column[3] || String)(column[1](row), row))))));
  const heads = columns.map(column => make('th', style(column), sortedBy === undefined ? column[0] : make('button', {}, column[0])));
  function sort(index) {
    const [, valueOf, say] = columns[index], before = heads[index].getAttribute('aria-sort');
    const sign = before ? (before === 'ascending' ? -1 : 1) : (say ? -1 : 1);
    const order = say ? (a, b) => (a ?? -Infinity) - (b ?? -Infinity) || 0 : (a, b) => a.localeCompare(b, 'en', {numeric: true});
    rows = [...rows].sort((a, b) => sign * order(valueOf(a), valueOf(b)));
    heads.forEach(head => head.removeAttribute('aria-sort'));
    heads[index].setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
    fill();
  }
  if (sortedBy === undefined) {
    fill();
  } else {
    heads.forEach((head, index) => head.addEventListener('click', () => sort(index)));
    sort(sortedBy);
  }
  const whole = make('table', {}, make('thead', {}, make('tr', {}, heads)), body);
  return make('div', sortedBy === undefined ? {style: 'overflow-x:auto'} : {class: 'scroll'}, whole);
}
