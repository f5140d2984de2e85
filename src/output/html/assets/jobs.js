// Many runs, or their sums. Only one screenful of rows is ever in the document.
const {texts, tables} = data, PAGE_ROWS = 100;

function figuresOf([wasted, energy, time, efficiency, bounds, loss, labels]) {
  return {wasted, energy, time, efficiency, bounds, loss: texts[loss], labels: texts[labels]};
}
function runOf(row) {
  const [parent, name, user, account, program, job, start] = row.slice(7);
  return Object.assign(figuresOf(row), {name: texts[parent] + name, user: texts[user], account: texts[account], program: texts[program],
    job: job === 0 ? name : job, start: start || null});
}
const groupOf = row => Object.assign(figuresOf(row), {name: row[7], runs: row[8], start: row[9] || null});

const hours = amount('h', 0), duration = (value, way) => value < 36000 ? way(seconds)(value) : way(hours)(value / 3600);
const BOUNDED = {wasted: (value, way) => way(joules)(value), energy: (value, way) => way(joules)(value), time: duration};
function bounded(key, row) {
  const isBound = row[key] !== null && row.bounds >> Object.keys(BOUNDED).indexOf(key) & 1;
  return (isBound ? '≥ ' : '') + BOUNDED[key](row[key], say => asBound(say, isBound));
}
const day = orDash(value => value < 2 ** 37 ? new Date(1000 * value).toISOString().slice(0, 10) : '–');
const lossOf = ({loss}) => loss === '-' ? '–' : loss[0] === '~' ? `${loss.slice(1)} (estimated)` : loss;
const below = (text, more) => twoLines(text || '–', more);

// A column is [heading, key to sort by, its cell, whether it is text].
const FIGURES = [...Object.keys(BOUNDED).map(key => [key, key, row => bounded(key, row)]), ['parallel efficiency', 'efficiency', row => factor(row.efficiency)]];
const LOSS = ['largest loss', 'loss', lossOf, true];
const plain = key => [key, key, row => breakable(row[key] || '–'), true];
const USER = ['user and account', 'user', row => below(row.user, row.account), true];
const groupView = key => ({label: `by ${key}`, noun: key, rowOf: groupOf, columns: [
  [key, 'name', row => below(row.name, row.labels), true], ['runs', 'runs', row => count(row.runs)], ...FIGURES, LOSS, ['last start (UTC)', 'start', row => day(row.start)]]});
const VIEWS = {
  run: {label: 'runs', noun: 'run', rowOf: runOf, columns: [['directory', 'name', row => below(row.name, [row.job && `job ${row.job}, `, row.labels]), true],
    ...FIGURES, LOSS, USER, plain('program'), ['start (UTC)', 'start', row => day(row.start)]]},
  user: groupView('user'), account: groupView('account'), program: groupView('program'),
  damaged: {label: 'damaged runs', noun: 'damaged run', rowOf: runOf, columns: [['directory', 'name', row => breakable(row.name), true], USER, ['what is wrong', 'labels', row => row.labels, true]]},
};

const TEXT_KEYS = ['name', 'user', 'account', 'program', 'job', 'loss', 'labels'];
const firstSign = key => TEXT_KEYS.includes(key) || key === 'efficiency' ? 1 : -1;
const state = {view: data.view === 'run' && !tables.run.count && tables.damaged.count ? 'damaged' : data.view, key: data.order, sign: firstSign(data.order), first: 0};
const search = make('input', {type: 'search', id: 'search', placeholder: 'user, program, job, label…', 'aria-label': 'Show only rows with these words'});
const holder = make('div', {}), status = make('span', {class: 'faint', id: 'status', role: 'status'}), cut = faint();
const [earlier, later] = ['previous', 'next'].map(id => make('button', {id}, id));
let matching = [];

function rowsOf(name) {
  const view = VIEWS[name];
  return view.rows ??= tables[name].rows.map(view.rowOf);
}

// Unknown figures come last in both directions. The rows come in the command's order, which settles ties.
function sortRows() {
  const {key, sign} = state, collator = new Intl.Collator('en', {numeric: true});
  if (key === data.order && sign === firstSign(key)) return;
  matching.sort(TEXT_KEYS.includes(key) ? (a, b) => a[key] === b[key] ? 0 : sign * collator.compare(a[key], b[key])
    : (a, b) => (a[key] === null) - (b[key] === null) || sign * (a[key] - b[key]));
}

function select() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = row => row.text ??= TEXT_KEYS.map(key => row[key] ?? '').join(' ').toLowerCase();
  matching = rowsOf(state.view).filter(row => words.every(word => textOf(row).includes(word)));
  sortRows();
  show(0);
}

function heading([text, key, , isText]) {
  const button = make('button', {id: `sort-${key}`}, text), head = make('th', isText ? {class: 'text'} : {}, button);
  if (key === state.key) head.setAttribute('aria-sort', state.sign > 0 ? 'ascending' : 'descending');
  button.addEventListener('click', () => {
    Object.assign(state, {key, sign: key === state.key ? -state.sign : firstSign(key)});
    select();
    document.getElementById(button.id).focus();
  });
  return head;
}

function show(first) {
  const {columns, noun} = VIEWS[state.view], {rows, count: all} = tables[state.view], shown = matching.slice(first, first + PAGE_ROWS);
  state.first = first;
  holder.replaceChildren(tableOf(columns.map(heading), make('tbody', {}, shown.map(
    row => make('tr', {}, columns.map(([, , cell, isText]) => make('td', isText ? {class: 'text'} : {}, cell(row))))))));
  status.textContent = shown.length ? `${count(first + 1)} to ${count(first + shown.length)} of ${count(matching.length)}` : 'no rows';
  earlier.disabled = first === 0;
  later.disabled = first + PAGE_ROWS >= matching.length;
  cut.textContent = rows.length < all ? `This page holds the first ${count(rows.length)} of ${plural(all, noun)}, by ${data.order}. The sums cover all runs, and the CSV and the JSON list all.` : '';
}

function viewChoice(name) {
  const input = make('input', {type: 'radio', name: 'view', id: `view-${name}`, ...name === state.view && {checked: ''}});
  input.addEventListener('change', () => {
    const hasKey = VIEWS[name].columns.some(column => column[1] === state.key);
    Object.assign(state, {view: name}, hasKey || {key: data.order, sign: firstSign(data.order)});
    select();
  });
  return make('label', {}, input, `${VIEWS[name].label} (${count(tables[name].count)})`);
}

const total = groupOf(data.total);
const headline = (text, what) => make('div', {}, make('span', {class: 'headline'}, text), faint(what));
document.title = `wattpath: ${plural(total.runs, 'run')}`;
main.replaceChildren(make('h1', {}, plural(total.runs, 'run')));
if (data.links_left) main.append(warning(`The search did not follow ${plural(data.links_left, 'link')} to folders.`));
section('total', '', make('div', {class: 'figures'}, headline(bounded('wasted', total), `wasted (${data.wasted_basis})`),
  headline(bounded('energy', total), `used in all (${data.total_basis})`), headline(factor(total.efficiency), 'parallel efficiency')),
  make('p', {}, `Largest loss: ${lossOf(total)}`), data.marks && faint(`Of the runs: ${data.marks}`));
section('jobs', '', make('div', {class: 'controls'}, Object.keys(VIEWS).filter(name => name !== 'damaged' || tables.damaged.count).map(viewChoice)),
  make('div', {class: 'controls'}, search, earlier, later, status), cut, scroller(holder),
  faint('Wasted joules are those of threads that waited. ≥ marks a lower bound, and – a figure that is not known. A partial run was cut short, or is still running.'));
search.addEventListener('input', select);
earlier.addEventListener('click', () => show(state.first - PAGE_ROWS));
later.addEventListener('click', () => show(state.first + PAGE_ROWS));
select();
