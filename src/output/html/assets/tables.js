// The report's plain tables.
const figureOf = name => row => row[name];
const joulesColumn = (heading, name) => energy.joules !== null && [marked(heading), figureOf(name), threadJoules];
const linkedName = (heading, kind) => [heading, figureOf('name'), null, name => inTimeline(kind, name, breakable(name))];

// It starts sorted by its first figure.
function addTable(id, title, list, columns, ...remarks) {
  if (list.items.length) section(id, title, table(columns.filter(Boolean), list.items, 1), faint(cutRemark(list)), ...remarks);
}

function addGpus() {
  const sayJoules = asBound(joules, energy.at_least), bound = energy.at_least ? ' (at least)' : '';
  addTable('gpus', 'GPUs', data.gpus, [['GPU', gpu => `${gpu.name} on node ${gpu.node}${gpu.shared ? ' (shared)' : ''}`], [`joules${bound}`, figureOf('joules'), sayJoules],
    ['busy', figureOf('busy_share'), percent], [`idle joules${bound}`, figureOf('idle_joules'), sayJoules]]);
}

function addSites() {
  const hasIdle = data.sites.items.some(site => site.module && site.idle_seconds);
  const name = (_, site) => [inTimeline('site', site, breakable(`${site.kind} ${placeOf({...site, function: null})}`)),
    make('div', {class: 'faint'}, site.function && breakable(`in ${withoutParameters(site.function)}`))];
  addTable('sites', 'Where the threads waited', data.sites, [['call or construct', site => `${site.kind} ${placeOf(site)}`, null, name], ['thread-seconds', figureOf('seconds'), seconds],
    joulesColumn('joules', 'joules'), ['for others’ work', figureOf('for_work_seconds'), seconds], ['runtime’s own', figureOf('runtime_seconds'), seconds],
    hasIdle && ['idle before it', site => site.module && site.idle_seconds || null, seconds], ['waits', figureOf('waits'), count]],
  terms(['For others’ work', 'waiting until another rank or thread has done its work. The code to change is that work, not this call.'],
    ['Runtime’s own', 'time that MPI or OpenMP itself takes, as to move data or to start threads.'],
    data.sites.items.some(site => site.kind === 'omp parallel') && ['omp parallel', 'a parallel region. Its threads wait for it to begin, and at its end for the slowest of them.'],
    hasIdle && ['Idle before it', 'the time that OpenMP’s workers waited for this parallel region to begin, mostly during serial code.'],
    data.standing && ['Unfinished waits', 'a wait that had not ended is in neither part.'],
    bounds && ['Estimated', 'the division of MPI’s waiting between the first two.']));
}

function addCalls() {
  addTable('calls', 'MPI calls', data.calls, [linkedName('call', 'call'), ['thread-seconds', figureOf('seconds'), seconds],
    ['calls', figureOf('calls'), count], ['bytes', figureOf('bytes'), bytes]],
  faint('These are sums over all ranks. A message’s bytes count for the call that sends it, and again for the call that receives it.'));
}

function addRegions() {
  const parallel = kind => row => (alone ? row.efficiency[kind].mpi : row.efficiency[kind]).parallel;
  addTable('regions', 'Regions', data.regions, [linkedName('region', 'region'), ['elapsed time', figureOf('seconds'), seconds], joulesColumn('joules', 'joules'),
    ['efficiency in time', parallel('time'), factor], energy.joules !== null && [marked('in energy'), parallel('energy'), factor], ['visits', figureOf('visits'), count]],
  faint('These are the parts that the program has named in its source. A region’s time is that of the rank that was in it longest.'));
}

function addFunctions() {
  const {items} = data.functions, isSplit = items.every(row => row.useful_seconds !== null), hasIdlers = items.some(row => row.idle_worker_seconds);
  const part = (heading, name) => [[heading, figureOf(`${name}_seconds`), seconds], joulesColumn(`${heading} joules`, `${name}_joules`)];
  addTable('functions', 'Functions', data.functions, [linkedName('function', 'function'),
    ...isSplit ? [...part('useful', 'useful'), ...part('waiting', 'waiting'), ...hasIdlers ? part('idle workers', 'idle_worker') : []] : part('exclusive', 'exclusive'),
    ['inclusive', figureOf('seconds'), seconds], ['calls', figureOf('calls'), (value, row) => row.filtered ? twoLines(count(value), '(filtered)') : count(value)]],
  faint(isSplit ? 'Useful and waiting time are a function’s own, without what it calls. ' : 'These times include waiting, which was not measured apart. ', 'Times are thread-seconds.'),
  terms(['Inclusive', 'with everything that the function calls.'],
    items.some(row => row.filtered) && ['Filtered', 'measured only until it proved short. Its later time is its caller’s.']));
}

function addMetrics() {
  const inUnit = (value, row) => value === null ? '–' : `${Number(value.toPrecision(5))} ${row.unit}`;
  addTable('metrics', 'Metrics of plugins', data.metrics, [['metric', figureOf('name')], ['total', figureOf('total'), inUnit], ['mean', figureOf('mean'), inUnit],
    ['rank', figureOf('rank'), count], ['samples', figureOf('samples'), count]]);
}
