// The sampled code: the verdict on it, its functions, and their flame graph.
function codeVerdict({verdict, lacks_samples: lacksSamples}) {
  if (!verdict) return lacksSamples && make('div', {class: 'columns'}, faint('There are too few samples to name the code that was waited for.'));
  return make('div', {class: 'columns'}, make('div', {id: 'culprit'},
    make('h3', {}, 'The code that was waited for', verdict.estimated && ' (estimated)'), make('p', {}, verdict.finding),
    faint(make('a', {href: '#hotspots'}, 'See all functions'))));
}

// A long name wraps at its scopes, and has its hottest line or its library below it.
function hotspotCell(label, {file, line, module, inlined, nearest_symbol: namesModule}) {
  const place = file ? `${fileName(file)}${line ? `:${line}` : ''}` : !namesModule && fileName(module ?? '');
  return [label.split(/(?<=::)/).map(part => [part, make('wbr', {})]).flat(), make('div', {class: 'faint'}, place, inlined && ' (inlined)')];
}

// `marked` adds to the heading of an energy what it rests on, and `onPath` does so for the critical path.
function hotspotColumns([first], marked, onPath) {
  // Less than a millionth is no sample's, but what rounding has left of a difference.
  const figure = (heading, name, say) => first[name] !== null && [heading, row => Math.round(1e6 * row[name]) / 1e6, say];
  const share = (heading, name) => [heading, row => row.inclusive_seconds ? row[name] / row.inclusive_seconds : null, percent];
  return [['function and hottest line', row => row.label, null, hotspotCell], figure('own', 'seconds', seconds), figure('inclusive', 'inclusive_seconds', seconds),
    figure(marked('own joules'), 'joules', joules), figure(onPath('on the path'), 'path_seconds', seconds), figure(onPath('excess'), 'excess_seconds', seconds),
    share('in system calls', 'system_seconds'), share('blocked', 'blocked_seconds')].filter(Boolean);
}

function addHotspots({hotspots: {items, count: total}, sampling, flame, has_useful: hasUseful}, marked) {
  if (!items.length) return;
  const onPath = text => sampling.path_estimated ? `${text} (estimated)` : text, useful = hasUseful ? 'useful ' : '';
  section('hotspots', 'Costliest code', table(hotspotColumns(items, marked, onPath), items, 1),
    faint(total > items.length && `These are the weightiest ${count(items.length)} of ${count(total)} functions; the JSON report has all. `,
      `Times are ${useful}thread-seconds, from ${plural(sampling.samples, 'sample')}. “Own” is the function alone; the other columns include all that it calls. `,
      sampling.path_samples !== null && 'The excess is its time on the critical path less its mean over the threads: the most that balancing it can shorten the run.'));
  if (flame) addFlameGraph(flame, `all ${useful}time`, [{label: 'seconds', say: seconds, of: `the threads’ ${useful}time`},
    {label: marked('joules'), say: joules, of: marked(`the ${useful}energy`)}, {label: onPath('critical path'), say: seconds, of: onPath('the critical path')}]);
}
