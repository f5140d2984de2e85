// Runs side by side: a before and after, or a scaling study.
const {runs, changes} = data, isScaling = data.comparison === 'scaling';
const ratio = formatter((value, round) => round(value, -2).toFixed(2)), jouleSeconds = amount('Js');
const shapeOf = run => `${count(run.ranks)} × ${run.size === null ? '?' : +(run.size / run.ranks).toFixed(1)}`;
const paragraph = (attributes, text) => text && make('p', attributes, text);

// An incomplete run has only lower bounds, under keys of their own.
function sayFigure(run, key, unit) {
  const say = {count, factor, ratio, seconds, joules, joule_seconds: jouleSeconds}[unit], uncertainty = run[`${key}_uncertainty`];
  if (!run.complete && `least_${key}` in run) return sayAtLeast(say, run[`least_${key}`], true);
  return sayAtLeast(say, run[key], run.at_least && unit.startsWith('joule')) + (uncertainty > 0 ? ` ± ${factor(uncertainty)} (estimated)` : '');
}

function addFigures() {
  const followed = orDash(share => share < 1 ? `${sayFollowed(share)}, so estimated` : 'all');
  const rows = [...data.rows.map(({label, depth, key, unit}) => ({label, depth, say: run => sayFigure(run, key, unit)})),
    runs.some(run => run.followed_share !== null && run.followed_share < 1) && {label: 'Critical path followed', depth: 0, say: run => followed(run.followed_share)},
    {label: 'Energy is', depth: 0, say: run => run.energy_basis ?? '–'}].filter(Boolean);
  const heading = run => make('span', {}, breakable(run.name ?? ''), !run.complete && make('div', {class: 'cut'}, 'incomplete'));
  section('figures', 'Figures', table([['', row => row.label, null, (label, row) => treeCell(row.depth, label)],
    ...runs.map(run => [heading(run), row => row.say(run), text => text])], rows),
  terms(isScaling && ['Speed-up', `the first run’s time over this run’s${data.scaling === 'weak' ? ', times the growth in threads' : ''}`],
    ['Parallel efficiency', 'the share of the threads’ time that was computation; it is load balance times communication, and also MPI alone times OpenMP alone'],
    isScaling && ['Computation scalability', 'the first run’s computation over this run’s, for the same work'],
    ['Time', `the profiled part${runs.every(run => run.whole_seconds !== null || !run.complete) ? '; the energy is that of the whole job' : ''}`]));
}

function addRuns() {
  section('runs', 'Runs', table([['run and command', run => run.name ?? '', null, (name, run) => twoLines(name, breakable(run.command ?? 'a text report'), run.steps > 1 && ` (${run.steps} steps together)`)],
    ['ranks × threads of a rank', shapeOf, text => text], ['state', run => run.complete ? 'complete' : 'incomplete', text => text]], runs),
  data.run_count > runs.length && warning(`The page has room for ${count(runs.length)} of ${count(data.run_count)} runs; ‘wattpath compare --json’ has all.`));
}

function beforeAndAfter(change) {
  const [before, after] = [runs[0], runs[change.run]];
  function tile(title, key, unit, say, difference) {
    const figures = [before, after].map(run => sayFigure(run, key, unit));
    const bases = unit === 'joules' ? [...new Set([before, after].map(run => run.energy_basis).filter(Boolean))] : [];
    return figures.some(figure => figure !== '–') && make('div', {}, make('h3', {}, title), make('div', {class: 'headline'}, figures.join(' → ')),
      faint(difference === null ? 'not subtracted' : signed(say)(difference), bases.length > 0 && ` (${bases.join(', then ')})`));
  }
  return make('div', {class: 'columns'}, tile('Time', 'seconds', 'seconds', seconds, change.seconds), tile('Energy', 'joules', 'joules', joules, change.joules),
    before.parallel !== null && after.parallel !== null && tile('Parallel efficiency', 'parallel', 'factor', factor, after.parallel - before.parallel));
}

function addFinding(finding, ...more) {
  main.append(make('section', {class: 'finding'}, paragraph({class: 'summary'}, finding.summary), paragraph({}, finding.detail), ...more));
}

function addDetails(change) {
  const scaled = change.work !== 1 ? ` The first run’s figures are scaled by ${+change.work.toPrecision(3)}, to the same work.` : '';
  const [before, after] = isScaling ? [runs[0], runs[change.run]].map(run => plural(run.threads, 'thread')) : ['before', 'after'];
  return addChanges(change, {before: {...runs[0], heading: before}, after: {...runs[change.run], heading: after}},
    `From ${runs[0].name} to ${runs[change.run].name}, in seconds and joules of all threads together.${scaled} Two runs do not show how much the time varies from one run to the next.`);
}

// One run at a time. Its details come last on the page, so that they can be replaced.
function addChoiceOfDetails(detailed) {
  let shown = [];
  const choice = make('select', {id: 'detailed', autocomplete: 'off'}, detailed.map(change => make('option', {}, runs[change.run].name)));
  function show() {
    shown.forEach(element => element.remove());
    shown = addDetails(detailed[choice.selectedIndex]);
  }
  choice.addEventListener('change', show);
  if (detailed.length > 1) main.append(make('p', {class: 'choice'}, make('label', {}, 'Show the code of ', choice)));
  show();
}

const shownChanges = changes.filter(change => change.run < runs.length), detailed = shownChanges.filter(change => change.details);
document.title = `wattpath: ${data.title}`;
main.replaceChildren(make('h1', {}, data.title), ...data.notes.map(warning));
if (isScaling) {
  addFinding(data.limit);
  addScalingPlots(data);
} else {
  shownChanges.forEach(change => addFinding(change, beforeAndAfter(change)));
}
// With two runs, the code is what the reader has come for.
const isPair = !isScaling && runs.length === 2;
if (isPair && detailed.length) addDetails(detailed[0]);
addFigures();
addRuns();
if (!isPair && detailed.length) addChoiceOfDetails(detailed);
if (shownChanges.some(change => change.details === null))
  main.append(faint(`The page has room for the code of ${plural(detailed.length, 'run')}; ‘wattpath compare --json’ has that of all.`));
