// The report of one run.
const {run, energy, efficiency, losses, bounds} = data;
const basis = [!energy.measured ? 'estimated' : energy.apportioned ? 'apportioned' : 'measured', energy.at_least && 'at least'].filter(Boolean).join(', ');
const marked = text => basis === 'measured' ? text : `${text} (${basis})`;
const alone = data.model.openmp_unobserved;

// `bounds` has a loss only if it is an estimate. `of` takes a figure from one of its two ends.
const isEstimated = key => Boolean(bounds?.least.losses[key]);
const range = (of, say) => `${say(of(bounds.least))} to ${say(of(bounds.most))}`;
const lostRange = (key, unit, say) => isEstimated(key) ? ` (${range(end => end.losses[key][unit], say)})` : '';

// A C++ signature can fill a screen.
function briefly(name) {
  const open = name.search(/(?<!^|::|operator)\(/);
  return open > 0 && name.length - open > 24 ? `${name.slice(0, open)}(…)` : name;
}

function placeOf(site) {
  const inside = site.function ? ` in ${briefly(site.function)}` : '';
  if (site.file) return `${fileName(site.file)}:${site.line}${inside}`;
  if (!site.module) return site.kind === 'omp idle' ? 'after the last parallel region' : 'other places';
  const address = `${fileName(site.module)}+0x${site.address.toString(16)}`;
  return site.function ? `${briefly(site.function)}, ${address}` : address;
}

// What is in neither part went on a leader in MPI, before the region.
function idleBefore(site) {
  const all = site.for_work_seconds + site.runtime_seconds, idle = site.idle_seconds - (site.seconds - all);
  return site.module && idle >= all / 10 ? `, where ${percent(idle / all)} of the waiting is for the region to begin` : '';
}

function batchJob() {
  return run.job_id && [`${run.scheduler ?? 'batch'} job ${run.job_id}`, run.step_id && `step ${run.step_id}`,
    run.array_task_id && `task ${run.array_task_id} of array ${run.array_job_id}`, run.user && `user ${run.user}`, run.account && `account ${run.account}`].filter(Boolean).join(', ');
}

function addHeading() {
  const words = run.command.split(' '), size = [plural(run.ranks, 'rank'), run.threads && plural(run.threads, 'thread'), plural(run.nodes, 'node')];
  document.title = `wattpath: ${words[0].split('/').pop()}`;
  const started = new Date(1000 * run.started_unix_seconds).toLocaleString('en-GB', {dateStyle: 'medium', timeStyle: 'short'});
  const share = data.overhead.estimated_share, overhead = share !== null && `wattpath’s own cost: an estimated ${(100 * share).toFixed(2)}%`;
  main.append(make('h1', {}, run.command.length > 200 ? `${run.command.slice(0, 200)}…` : run.command),
    faint([...size, run.mpi_library, batchJob(), started, overhead].filter(Boolean).join(' · ')));
  if (!run.complete) main.append(warning(run.partial ? `This run is incomplete. Its figures are partial: they cover the ${seconds(run.seconds)} that all ranks have saved.`
    : 'This run is incomplete. Its figures are those that were saved, and it has no efficiency factors.'));
  if (energy.measured === false) main.append(warning('Energy is estimated from CPU time, where no sensor was readable.'));
  if (alone) main.append(warning('OpenMP could not be observed, so any efficiency here is that of MPI alone.'));
  if (bounds) main.append(warning(`Serialisation and transfer are estimated: the critical path was followed for ${sayFollowed(data.model.followed_share)} of the run.`));
}

function headline(share, word, total, paint) {
  const known = share !== null;
  return make('div', {}, make('p', {}, make('span', {class: 'headline'}, known ? percent(share) : total), known ? ` of the ${word} was useful` : ` of ${word} profiled`),
    known && bar(share, paint), known && faint(`${total} profiled`));
}

function loss(cause, place) {
  const lost = losses[cause], threadSeconds = data.model.ladder_seconds.at(-1);
  const {name, meaning, advice, is_on_path: isOnPath} = data.causes[cause];
  const site = data.sites.items[data.loss_sites[cause]], holder = isOnPath && data.critical_path_ranks?.[0];
  const ofPath = seconds => percent(seconds / data.model.critical_path_seconds);
  const ofTime = value => percent(value / threadSeconds), rivals = place ? [] : bounds?.could_be_larger ?? [];
  return make('div', {class: 'loss'}, make('h3', {}, `${place + 1}. ${name}`, isEstimated(cause) && ' (estimated)'),
    make('p', {}, `${ofTime(lost.seconds)}${lostRange(cause, 'seconds', ofTime)} of the time`,
      lost.joules !== null && ` and ${marked(joules(lost.joules) + lostRange(cause, 'joules', joules))}`, `: ${meaning}.`),
    rivals.length > 0 && faint(`Within the estimate’s uncertainty, ${rivals.map(rival => data.causes[rival].name).join(' or ')} could be larger.`),
    (site || holder) && faint(site && `It shows most in ${site.kind} ${site.module ? 'at ' : ''}${placeOf(site)}${cause === 'openmp_load_balance' ? idleBefore(site) : ''}. `,
      holder && `Rank ${holder.rank} holds ${ofPath(holder.seconds)}${holder.at_least ? ` to ${ofPath(holder.at_most_seconds)}` : ''} of the critical path.`),
    make('p', {}, make('b', {}, 'Try: '), advice));
}

// The factors have this waiting under other names, so where it leads, none of them is blamed.
function cpuWait({meaning, finding, advice}) {
  return make('div', {class: 'loss'}, make('h3', {}, `Waiting for a CPU: ${meaning}`), make('p', {}, finding),
    data.model.ladder_seconds && faint('The factors show this as other losses, or as useful time.'), make('p', {}, make('b', {}, 'Try: '), advice));
}

function wholeJob() {
  const {money, currency, co2_grams: carbon} = data.cost, total = energy.total_joules ?? energy.joules, whole = run.whole_seconds ?? run.seconds;
  const more = [energy.total_joules_range?.map(joules).join(' to '), energy.gpu_joules > 0 && `${joules(energy.gpu_joules)} by GPUs`,
    money !== null && `${money < 1 ? money.toPrecision(3) : money.toFixed(2)} ${currency || ''}`.trim(), carbon !== null && `${amount('g')(carbon)} of CO₂`];
  const span = run.whole_seconds === null ? 'while profiled' : run.jobs > 1 ? `for all ${run.jobs} steps` : 'for the whole job';
  return total !== null && make('p', {id: 'total'}, make('span', {class: 'headline'}, joules(total)),
    [` (${basis}) in ${seconds(whole)} ${span}`, ...more.filter(Boolean)].join(' · '));
}

function addSteps() {
  if (!data.all_steps) return;
  const all = data.all_steps.efficiency.time, parallel = all.parallel ?? all.mpi.parallel;
  const sayJoules = (value, step) => value === null ? '–' : `${step.at_least ? 'at least ' : ''}${joules(value)}${step.basis === 'measured' ? '' : ` (${step.basis})`}`;
  const state = step => step.damaged ? ' (damaged)' : step.complete ? '' : ' (incomplete)';
  section('steps', 'Steps', wholeJob(), table([['step', step => `${step.number}${state(step)}`], ['command', step => (step.command ?? '').slice(0, 100)],
    ['ranks', step => step.ranks, count], ['time', step => step.whole_seconds, seconds], ['energy', step => step.total_joules, sayJoules],
    ['efficiency', step => step.parallel_efficiency, (value, step) => factor(value) + (value !== null && step.openmp_unobserved ? ' (MPI alone)' : '')],
    ['lost', step => step.lost_joules, sayJoules], ['largest loss', step => data.causes[step.largest_loss]?.name ?? '']], data.steps.items),
    parallel !== null && make('p', {}, `Over all steps, the parallel efficiency${all.parallel === null ? ' of MPI alone' : ''} is ${factor(parallel)}.`),
    faint(data.steps.count > data.steps.items.length && `The JSON report has all ${data.steps.count}. `,
      'The rest of this page is on step 1. For that of step N, report on DIR/job-N.'));
}

function addGpus() {
  if (data.gpus.items.length)
    section('gpus', 'GPUs', table([['GPU', gpu => `${gpu.name} on node ${gpu.node}${gpu.shared ? ' (shared)' : ''}`], ['joules', gpu => gpu.joules, joules],
      ['busy', gpu => gpu.busy_share, percent], ['idle joules', gpu => gpu.idle_joules, joules]], data.gpus.items),
      data.gpus.count > data.gpus.items.length && faint(`The JSON report has all ${data.gpus.count}.`));
}

function addVerdict() {
  const useful = tree => (alone ? tree.mpi : tree).parallel;
  const least = 0.0005 * (data.model.ladder_seconds?.at(-1) ?? Infinity);
  const causes = Object.keys(losses).filter(cause => losses[cause].seconds >= least).sort((a, b) => losses[b].seconds - losses[a].seconds);
  section('verdict', data.all_steps ? 'Step 1' : '', !data.all_steps && wholeJob(), make('div', {class: 'columns'},
    headline(useful(efficiency.time), run.complete ? 'time' : 'time (incomplete)', seconds(run.seconds), 'var(--useful)'),
    energy.joules !== null && headline(useful(efficiency.energy), marked('energy'), joules(energy.joules), 'var(--energy)')),
    data.cpu_wait?.is_largest_loss ? [make('div', {class: 'columns'}, cpuWait(data.cpu_wait)), codeVerdict(data)] : [codeVerdict(data),
      causes.length > 0 && make('div', {class: 'columns'}, causes.slice(0, 3).map(loss)), data.cpu_wait && faint(data.cpu_wait.finding)]);
}

function addStanding() {
  if (!data.standing) return;
  const {groups, finding} = data.standing;
  section('standing', `Where the ${run.mpi_library ? 'ranks' : 'threads'} stand, as last saved`, finding && warning(finding),
    make('ul', {}, groups.map(group => make('li', {}, group.text))));
}

function addEfficiency() {
  if (efficiency.time.mpi.parallel === null) return;
  const rows = data.factors.filter(row => row.causes.length).map(row => ({...row, label: '    '.repeat(row.depth) + row.label,
    of: tree => (tree[row.runtime] ?? tree)[row.factor]}));
  const lost = unit => row => losses[row.causes[0]][unit] === null ? null : sum(row.causes.map(cause => losses[cause][unit]));
  const time = row => row.of(efficiency.time), spent = row => row.of(efficiency.energy);
  const sayFactor = kind => (value, row) =>
    factor(value) + (value !== null && isEstimated(row.key) ? ` (${range(end => row.of(end.efficiency[kind]), factor)})` : '');
  const sayLost = (unit, say) => (value, row) => say(value) + (value === null ? '' : lostRange(row.key, unit, say));
  section('efficiency', alone ? 'Efficiency of MPI alone' : 'Efficiency', table([['', row => row.label + (isEstimated(row.key) ? ' (estimated)' : '')],
    ['time', time, sayFactor('time')], ['', time, value => bar(value, 'var(--useful)')], ['lost thread-seconds', lost('seconds'), sayLost('seconds', seconds)],
    [marked('energy'), spent, sayFactor('energy')], ['', spent, value => bar(value, 'var(--energy)')],
    [marked('lost joules'), lost('joules'), sayLost('joules', joules)]], rows),
    faint('A factor of 1 means that nothing was lost. Each is the product of those below it.',
      bounds && ' The ranges follow from the 95% interval of the critical path.',
      isEstimated('openmp_transfer') && ' Those of MPI’s and OpenMP’s transfer allow for any division between the two.'));
}

function addPower() {
  const points = data.power.items;
  const beside = data.beside.map(each => `${each.name} ${each.at_least ? 'at least ' : ''}${joules(each.joules)}`).join(', ');
  if (points.length || beside)
    section('power', `Power (${basis})`, points.length > 0 && powerChart(points, {begin: 0, end: points.at(-1).end_seconds}, 170, basis),
      beside && faint(`Measured beside the job's energy, and not part of it: ${beside}.`));
}

function addRanks() {
  if (run.ranks < 2 || !data.ranks.length) return;
  const nameOf = ({first, last}) => [String(first), first === last ? `rank ${first}` : `ranks ${first}–${last}`];
  const rest = group => Math.max(0, run.seconds - group.useful_seconds - group.mpi_seconds), hasUseful = data.ranks[0].useful_seconds !== null;
  const series = [hasUseful && ['useful', 'useful', group => group.useful_seconds], ['in MPI', 'mpi', group => group.mpi_seconds],
    [hasUseful ? 'other waiting' : 'the rest', 'other', rest]].filter(Boolean);
  const size = data.matrix.group_size, cells = data.matrix.cells;
  section('ranks', 'Ranks', make('div', {class: 'columns'},
    make('div', {}, make('h3', {}, 'Time of a thread'), itemChart('Time by rank', data.ranks, nameOf, series, seconds, true),
      legend(series.map(([name, paint]) => [name, `var(--${paint})`])),
      energy.joules !== null && [make('h3', {}, marked('Energy of a rank')),
        itemChart('Energy by rank', data.ranks, nameOf, [[marked('energy'), 'energy', group => group.joules]], joules, true)],
      size > 1 && faint(`Each bar is the mean of ${size} ranks.`)),
    cells.length > 0 && make('div', {}, make('h3', {}, 'Bytes sent'), matrixChart(data.matrix, run.ranks),
      faint(`From each row to each column. The strongest cell is ${bytes(largest(cells.map(cell => cell[2])))}.`, size > 1 && ` Each sums ${size} by ${size} ranks.`))));
}

function addTable(id, title, {items, count: total}, columns, sortedBy, ...remarks) {
  if (items.length)
    section(id, title, table(columns, items, sortedBy), faint(total > items.length && `These are the first ${count(items.length)} of ${count(total)}; the JSON report has all. `, ...remarks));
}

function addTables() {
  const key = name => row => row[name], calls = Object.entries(data.mpi || {}).map(([name, figures]) => ({name, ...figures}));
  const spent = [marked('joules'), key('joules'), joules], parallel = kind => row => (alone ? row.efficiency[kind].mpi : row.efficiency[kind]).parallel;
  addTable('sites', 'Where the threads waited', data.sites, [['in', key('kind')], ['at', placeOf], ['waits', key('waits'), count],
    ['thread-seconds', key('seconds'), seconds], ['for others’ work', key('for_work_seconds'), seconds], ['runtime’s own', key('runtime_seconds'), seconds],
    ...data.sites.items.some(key('idle_seconds')) ? [['idle before it', site => site.module && site.idle_seconds || null, seconds]] : [], spent], 3,
    bounds && 'The division of MPI’s waiting is estimated.');
  addTable('calls', 'MPI calls', {items: calls}, [['call', key('name')], ['calls', key('calls'), count], ['bytes', key('bytes'), bytes],
    ['thread-seconds', key('seconds'), seconds]], 3);
  addTable('regions', 'Regions', data.regions, [['region', key('name')], ['visits', key('visits'), count], ['time', key('seconds'), seconds],
    spent, ['efficiency in time', parallel('time'), factor], [marked('in energy'), parallel('energy'), factor]], 2);
  const isSplit = data.functions.items.every(row => row.useful_seconds !== null), hasIdlers = data.functions.items.some(row => row.idle_worker_seconds);
  const part = (heading, name) => [[heading, key(`${name}_seconds`), seconds], [marked(`${heading} joules`), key(`${name}_joules`), joules]];
  addTable('functions', 'Functions', data.functions, [['function', key('name')], ['calls', key('calls'), (value, row) => count(value) + (row.filtered ? ' (filtered)' : '')],
    ['inclusive', key('seconds'), seconds], ...isSplit ? [...part('useful', 'useful'), ...part('waiting', 'waiting'),
      ...hasIdlers ? part('idle workers', 'idle_worker') : []] : part('exclusive', 'exclusive')], 3,
    isSplit ? 'Useful and waiting time are a function’s own, without what it calls. ' : 'These times include waiting, which was not measured apart. ',
    'Times are thread-seconds. A filtered function was measured only until it proved short; its later time is its caller’s.');
  const inUnit = (value, row) => value === null ? '–' : `${Number(value.toPrecision(5))} ${row.unit}`;
  addTable('metrics', 'Metrics of plugins', data.metrics, [['metric', key('name')], ['rank', key('rank'), count], ['samples', key('samples'), count],
    ['total', key('total'), inUnit], ['mean', key('mean'), inUnit]], 0);
}

main.replaceChildren();
addHeading();
addSteps();
addStanding();
addVerdict();
addEfficiency();
addHotspots(data, marked);
addPower();
addGpus();
addRanks();
if (data.timeline?.rows.length) addTimeline(data.timeline, data.power.items, basis);
addTables();
if (data.notes.length) section('notes', 'Notes', data.notes.map(note => make('p', {}, note)));
