// The sampled code: its functions, and their flame graph.
function hotspotCell(label, {number, file, line, module, inlined, nearest_symbol: namesModule}) {
  const place = file ? `${fileName(file)}${line ? `:${line}` : ''}` : !namesModule && fileName(module ?? '');
  return [inTimeline('hotspot', {number, label}, breakable(label)), make('div', {class: 'faint'}, place, inlined && ' (inlined)')];
}

// `onPath` adds to a heading that the critical path is estimated.
function hotspotColumns([first], onPath) {
  // Less than a millionth is no sample's, but what rounding has left of a difference.
  const figure = (heading, name, say) => first[name] !== null && [heading, row => Math.round(1e6 * row[name]) / 1e6, say];
  const share = (heading, name) => [heading, row => row.inclusive_seconds ? row[name] / row.inclusive_seconds : null, percent];
  return [['function and hottest line', row => row.label, null, hotspotCell], figure('own', 'seconds', seconds), figure(marked('own joules'), 'joules', threadJoules),
    figure(onPath('excess'), 'excess_seconds', seconds.up), figure('inclusive', 'inclusive_seconds', seconds), figure(onPath('on the path'), 'path_seconds', seconds),
    share('in system calls', 'system_seconds'), share('blocked', 'blocked_seconds')].filter(Boolean);
}

function addHotspots() {
  const {hotspots: {items, count: total}, sampling, flame} = data;
  if (!items.length) return;
  const onPath = text => sampling.path_estimated ? `${text} (estimated)` : text, useful = data.has_useful ? 'useful ' : '', hasPath = sampling.path_samples !== null;
  section('hotspots', 'Costliest code', table(hotspotColumns(items, onPath), items, 1),
    faint(total > items.length && `These are the weightiest ${count(items.length)} of ${count(total)} functions; the JSON report has all. `,
      `The figures come from ${plural(sampling.samples, 'sample')}. Each is a record of what one thread was running at one moment.`),
    terms(['Own, inclusive', `${useful}thread-seconds in the function alone, and with all that it calls. Only the “own” columns leave that out.`],
      hasPath && ['Excess', 'the most elapsed time that spreading this function’s work evenly can save. It is its time on the critical path, less its mean over the threads.'],
      ['Blocked', 'off the CPU, as in sleep or while a file is read.'],
      items.some(row => row.stand_in) && ['A name in [brackets]', 'time for which the samples give no function.']));
  if (flame) addFlameGraph(flame, `all ${useful}time`, [{label: 'seconds', say: seconds, of: `the threads’ ${useful}time`},
    {label: marked('joules'), say: threadJoules, of: marked(`the ${useful}energy`)}, {label: onPath('critical path'), say: seconds, of: onPath('the critical path')}]);
}
