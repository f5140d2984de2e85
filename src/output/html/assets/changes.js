// What changed in which code, from the first run to another: tables, and a flame graph of the difference.
const FELL = 'var(--mpi)', ROSE = 'var(--rose)';
const signed = say => orDash(value => `${value < 0 ? '−' : value > 0 ? '+' : ''}${say(Math.abs(value))}`);
const joulesOf = run => `${run.energy_basis} joules${run.at_least ? ', at least' : ''}`;

const CHANGE_TABLES = [
  ['causes', 'Work and losses', 'cause', 'The threads’ time is computation, or is lost to one of these causes.'],
  ['functions', 'Sampled functions', 'function', 'Each function’s own time, without what it calls. ± is what the chance of sampling, and time that is in no known function, could explain.'],
  ['instrumented_functions', 'Instrumented functions', 'function', 'Each function’s own time. One that was filtered has only a lower bound, and the rest of its time is its caller’s.'],
  ['sites', 'Waiting at sites', 'site', 'A site is an MPI call or an OpenMP construct at one place in the code.'],
  ['regions', 'Regions', 'region', 'A region’s time is elapsed time, not a sum over threads.']];

function changeName(label, {kind, status, before, after, estimated}, isSampled) {
  // A function's line is only its hottest, which differs by chance.
  const place = ({file, line}) => kind ? `${file}:${line}` : file, others = Math.max(before?.count ?? 0, after?.count ?? 0) - 1;
  // Samples cannot tell a function that is new or gone from one that was too short for them.
  const remarks = [['new', 'gone'].includes(status) && !isSampled && status, estimated && 'estimated', others > 0 && `with ${count(others)} like it`,
    !others && before?.line && after?.line && place(before) !== place(after) && `was ${kind ? 'at' : 'in'} ${place(before)}`];
  return twoLines(label, remarks.filter(Boolean).join('; '));
}

// Sorts by the size of a change, up or down. One that may be chance is faint, and comes last.
function changeColumn(heading, unit, say) {
  return [heading, row => row[unit].clear ? Math.abs(row[unit].change) : null, (_, row) => {
    const {change, uncertainty, clear} = row[unit], margin = unit === 'seconds' && uncertainty > 0 && make('div', {class: 'faint'}, `± ${say.up(uncertainty)}`);
    if (clear) return [make('span', {class: 'change', style: `color:${change < 0 ? FELL : ROSE}`}, signed(say)(change)), margin];
    return [make('span', {class: 'faint'}, uncertainty === 0 ? 'none' : unit === 'seconds' || change !== null ? 'unclear' : '–'), margin];
  }];
}

function changeTable({items, count: total}, noun, sides, areJoulesAlike, isSampled) {
  const side = (name, unit, say, heading) => [heading, row => row[unit][name], (value, row) =>
    row[name] ? sayAtLeast(say, value, row[name].at_least || (unit === 'joules' && sides[name].at_least)) : make('span', {class: 'faint'}, 'not seen')];
  const own = name => sides[name].energy_basis && side(name, 'joules', joules, `${sides[name].heading}, ${joulesOf(sides[name])}`);
  const columns = [[noun, row => row.label ?? '', null, (label, row) => changeName(label, row, isSampled)], side('before', 'seconds', seconds, sides.before.heading), side('after', 'seconds', seconds, sides.after.heading),
    changeColumn('change', 'seconds', seconds), ...areJoulesAlike ? [changeColumn(`change in ${joulesOf(sides.after)}`, 'joules', joules)] : [own('before'), own('after')]].filter(Boolean);
  const notable = items.filter(row => row.notable), place = make('div', {});
  const all = make('input', {type: 'checkbox', autocomplete: 'off'});
  const fill = () => place.replaceChildren(all.checked || notable.length ? table(columns, all.checked ? items : notable, 3) : make('p', {}, 'Nothing has clearly changed.'));
  all.addEventListener('change', fill);
  fill();
  return [place, items.length > notable.length && make('label', {class: 'faint'}, all, ` Also show the ${count(items.length - notable.length)} whose change is small or unclear`),
    total > items.length && faint(`The page has room for ${count(items.length)} of ${count(total)}; ‘wattpath compare --json’ has all.`)];
}

// A frame has [moved, before, after] in seconds and in joules, and then its clear change in each, or null.
const clearChange = (frame, unit) => frame.figures[6 + unit];

// The threads' time as a whole is not sampled, so its change is always clear.
function withWholeChange(flame, areJoulesAlike) {
  const change = (before, after) => Math.abs(after - before) > 1e-6 * before ? after - before : null, {totals} = flame;
  return {...flame, totals: [...totals, change(totals[1], totals[2]), areJoulesAlike ? change(totals[4], totals[5]) : null]};
}

function paintChange(frame, {index}) {
  const unit = Math.floor(index / 3), change = clearChange(frame, unit);
  if (change === null) return 'var(--rule)';
  const share = Math.abs(change) / Math.max(frame.figures[3 * unit + 1], frame.figures[3 * unit + 2]);
  return `color-mix(in srgb, ${change < 0 ? FELL : ROSE} ${Math.round(25 + 40 * share)}%, var(--card))`;
}

function describeChange(frame, sides, areJoulesAlike) {
  function line(unit, say, basisOf) {
    const [before, after] = [sides.before, sides.after].map((run, side) => {
      const value = frame.figures[3 * unit + 1 + side];
      return value === null ? 'not seen' : sayAtLeast(say, value, unit && run.at_least) + basisOf(run);
    });
    const change = clearChange(frame, unit);
    return `${before} → ${after}${change !== null ? `: ${signed(say)(change)}` : !unit || areJoulesAlike ? ': no clear change' : ''}`;
  }
  return [frame.name, [frame.file, frame.module].filter(Boolean).join(' in '), line(0, seconds, () => ''),
    sides.before.energy_basis && sides.after.energy_basis && line(1, joules, run => ` ${run.energy_basis}`)].filter(Boolean).join('\n');
}

function addDifferenceGraph(flame, sides, areJoulesAlike) {
  const of = (run, unit) => ({label: `${run.heading}${unit ? `, ${joulesOf(run)}` : ''}`, say: unit ? asBound(joules, run.at_least) : seconds, of: run.heading});
  const figures = figuresWithWidth(flame, [{label: 'change in seconds', say: seconds, of: 'all change'}, of(sides.before, 0), of(sides.after, 0),
    {label: `change in ${joulesOf(sides.after)}`, say: joules, of: 'all change'}, of(sides.before, 1), of(sides.after, 1)]);
  if (!figures.length) return;
  const graph = new class extends FlameGraph {
    describe(frame) {
      return describeChange(frame, sides, areJoulesAlike);
    }
  }(unpackFrames(withWholeChange(flame, areJoulesAlike), 'all threads'), figures, paintChange);
  const tint = paint => `color-mix(in srgb, ${paint} 55%, var(--card))`;
  return section('flame', 'Flame graph of the difference', flameControls(graph), graph.element, graph.status,
    legend([['less than before', tint(FELL)], ['more than before', tint(ROSE)], ['no clear change in its sum', 'var(--rule)']]),
    flameHelp('Each bar is a function, below the one that called it; the sites are below [waiting]. Its width is all that has clearly changed in it, up or down, ' +
      'or its share of one run. The stronger its colour, the larger the change for its size.', flame.left_out));
}

// Gives the sections that it has added. `sides` has the two runs, each with a `heading` for its column.
function addChanges({details, notes}, sides, introduction) {
  const tables = CHANGE_TABLES.filter(([key]) => details[key]?.count);
  if (!tables.length && !notes.length) return [];
  return [main.appendChild(make('div', {id: 'changes'}, make('h2', {}, 'What changed in which code'), faint(introduction), notes.map(warning))),
    details.flame && addDifferenceGraph(details.flame, sides, details.joules_alike),
    ...tables.map(([key, title, noun, meaning]) => section(key, title, faint(meaning), changeTable(details[key], noun, sides, details.joules_alike, key === 'functions')))].filter(Boolean);
}
