// The ranks, and the pairs of ranks that sent each other data: a table and charts of each.
const highestBy = (rows, key, sign = 1) => rows.reduce((best, row) => sign * row[key] > sign * best[key] ? row : best);

function extremesRemark({items, count: total, kept_at_each_end: kept}, noun) {
  return total > items.length && make('p', {class: 'faint cut'}, `This table has ${count(items.length)} of the ${count(total)} ${noun}: the ${kept} highest and the ${kept} lowest of each column. `,
    `So the first ${kept} rows of any order by a figure are exact. The JSON report has all.`);
}

function rankColumns({items, nodes, path_margin: margin}) {
  const has = key => items.some(row => row[key] !== null), isHybrid = items.some(row => row.threads > 1);
  const figure = (heading, key, say) => has(key) && [heading, row => row[key], say], inSum = heading => isHybrid ? `${heading} (thread-seconds)` : heading;
  const isMixed = data.thread_energy.basis === 'partly estimated';
  const sayEnergy = (value, row) => isMixed && value !== null ? twoLines(threadJoules(value), nodes[row.node].measured ? 'by sensor' : 'estimated') : threadJoules(value);
  const sayPath = share => !margin ? percent(share) : share ? sayRange(percent, share, Math.min(share + margin, 1)) : `up to ${percent.up(margin)}`;
  return [['rank', row => row.rank, rank => inTimeline('rank', rank, String(rank))], figure(isHybrid ? 'useful (busiest thread)' : 'useful', 'useful', seconds), figure(inSum('in MPI'), 'mpi', seconds),
    figure(marked('energy'), 'joules', sayEnergy), figure('share of the critical path', 'path', sayPath),
    isHybrid && figure(inSum('useful'), 'all_useful', seconds), isHybrid && figure('threads', 'threads', count),
    data.cpu_wait && figure(inSum('waited for a CPU'), 'cpu_wait', seconds), figure('bytes sent', 'bytes', bytes), figure('messages sent', 'messages', count),
    figure(run.complete ? 'peak memory' : 'peak memory (at least)', 'memory', asBound(bytes, !run.complete)), ['node', row => nodes[row.node].name]].filter(Boolean);
}

function busiestRank({items, mean_useful: mean}) {
  const most = highestBy(items, 'useful'), least = highestBy(items, 'useful', -1);
  const useful = `${seconds(most.useful)} of useful time${items.some(row => row.threads > 1) ? ' in the busiest thread' : ''}`;
  if (seconds(most.useful) === seconds(least.useful)) return `All ranks were equally busy, with ${useful}.`;
  return [make('b', {}, `Rank ${most.rank} was the busiest`), `, with ${useful}. The mean is ${seconds(mean)}, `,
    `and rank ${least.rank} had the least, ${seconds(least.useful)}.`];
}

function rankCharts() {
  const nameOf = ({first, last}) => [String(first), first === last ? `rank ${first}` : `ranks ${first}–${last}`];
  const rest = group => Math.max(0, run.seconds - group.useful_seconds - group.mpi_seconds), size = data.matrix.group_size;
  const series = [data.has_useful && ['useful', 'useful', group => group.useful_seconds], ['in MPI', 'mpi', group => group.mpi_seconds],
    [data.has_useful ? 'other waiting' : 'the rest', 'other', rest]].filter(Boolean);
  return [make('div', {class: 'columns charts'},
    make('div', {}, make('h3', {}, run.threads > run.ranks ? 'Time of a rank, as the mean of its threads' : 'Time of a rank'), itemChart('Time by rank', data.ranks, nameOf, series, seconds, true),
      legend(series.map(([name, paint]) => [name, `var(--${paint})`]))),
    energy.joules !== null && make('div', {}, make('h3', {}, marked('Energy of a rank')),
      itemChart('Energy by rank', data.ranks, nameOf, [[marked('energy'), 'energy', group => group.joules]], threadJoules, true))),
  size > 1 && faint(`Each bar is the mean of ${size} ranks.`)];
}

function addRanks() {
  const rows = data.rank_rows;
  if (run.ranks < 2 || !rows.items.length) return;
  const columns = rankColumns(rows);
  section('ranks', 'Ranks', data.has_useful && make('p', {id: 'busiest'}, busiestRank(rows)), table(columns, rows.items, columns[1][2] ? 1 : 0), extremesRemark(rows, 'ranks'),
    terms(data.has_useful && ['Busiest', 'the rank with the most useful time. Where work is uneven, that is the slow one, and the others wait for it in MPI.'],
      rows.path_margin !== null && CRITICAL_PATH), rankCharts());
}

function addPairs() {
  const rows = data.pair_rows, {cells, group_size: size} = data.matrix;
  if (run.ranks < 2 || !rows.items.length) return;
  const most = highestBy(rows.items, 'bytes'), key = name => row => row[name];
  const columns = [['from rank', key('from'), (from, {to}) => inTimeline('pair', [from, to], String(from))], ['to rank', key('to'), String], ['bytes', key('bytes'), bytes], ['messages', key('messages'), count],
    ['mean size', key('size'), bytes], run.nodes > 1 && ['between nodes', key('between_nodes'), orDash(value => value ? 'yes' : 'no')]].filter(Boolean);
  section('pairs', 'Pairs of ranks', make('p', {id: 'heaviest'}, 'The most bytes went from ', make('b', {}, `rank ${most.from} to rank ${most.to}`), `: ${bytes(most.bytes)} in ${plural(most.messages, 'message')}.`),
    make('div', {class: 'columns'}, make('div', {}, table(columns, rows.items, 2), extremesRemark(rows, 'pairs')),
      cells.length > 0 && make('div', {}, make('h3', {}, 'Bytes sent'), matrixChart(data.matrix, run.ranks),
        faint(`From the rank of each row to that of each column. The strongest cell is ${bytes(largest(cells.map(cell => cell[2])))}.`, size > 1 && ` Each sums ${size} by ${size} ranks.`))),
    faint('These are point-to-point messages and one-sided writes, with a row for each direction. Collective calls, such as MPI_Allreduce, are not among them.'));
}
