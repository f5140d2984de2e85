// The tree of efficiency factors.
const FACTOR_MEANINGS = {
  parallel: 'the share of the threads’ time that was useful',
  load_balance: 'low if the work is spread unevenly',
  communication: 'low if even the busiest thread waits',
  serialisation: 'low if ranks or threads take turns',
  transfer: 'low if MPI or OpenMP itself takes time',
};

function efficiencyColumns() {
  const factorOf = kind => (row, source = efficiency) => (source[kind][row.runtime] ?? source[kind])[row.factor];
  const lost = unit => row => losses[row.causes[0]][unit] === null ? null : sum(row.causes.map(cause => losses[cause][unit]));
  const withRange = (text, value, row, of, say) => [text, value !== null && isEstimated(row.key) && faint(`(${estimatedRange(of, say)})`)];
  const sayFactor = (kind, paint) => (value, row) => withRange(make('div', {class: 'gauge'}, value !== null && bar(value, paint), factor(value)),
    value, row, end => factorOf(kind)(row, end.efficiency), factor);
  const sayLost = (unit, say, sayEnds) => (value, row) => withRange(say(value), value, row, end => end.losses[row.key][unit], sayEnds);
  const name = (label, row) => treeCell(row.depth, label, isEstimated(row.key) && ' (estimated)',
    row.label.toLowerCase().startsWith(row.factor.replace('_', ' ')) && make('div', {class: 'faint meaning'}, FACTOR_MEANINGS[row.factor]));
  return [['factor', row => row.label, null, name], ['in time', row => factorOf('time')(row), sayFactor('time', 'var(--useful)')],
    ['lost thread-seconds', lost('seconds'), sayLost('seconds', seconds, seconds)],
    ...efficiency.energy.mpi.parallel === null ? [] : [[marked('in energy'), row => factorOf('energy')(row), sayFactor('energy', 'var(--energy)')],
      [marked('lost joules'), lost('joules'), sayLost('joules', threadJoules, joules)]]];
}

function addEfficiency() {
  if (efficiency.time.mpi.parallel === null) return;
  section('efficiency', alone ? 'Efficiency of MPI alone' : 'Efficiency',
    faint('A factor of 1 means that nothing was lost, and one under about 0.8 is usually worth the work. Each is the product of those indented below it.'),
    table(efficiencyColumns(), data.factors.filter(row => row.causes.length)),
    terms(['Useful', 'the time that a thread spends outside the MPI library and the OpenMP runtime. All other time is waiting, and counts as lost.'], THREAD_SECONDS,
      bounds && ['Ranges', ['they follow from the 95% interval of the critical path.',
        isEstimated('openmp_transfer') && ' Those of MPI’s and OpenMP’s transfer allow for any division between the two.']]));
}
