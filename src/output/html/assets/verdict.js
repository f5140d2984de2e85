// The top card: what to change, what was lost, and the largest losses.
const BASES = {
  measured: 'sensors measured it, and they covered this job alone.',
  apportioned: 'sensors measured it, but they also covered cores or GPUs that were not the job’s. The figures are the job’s share.',
  estimated: 'no sensor could be read, so it is calculated from CPU time.',
  'partly estimated': 'sensors measured a part of it. Where none could be read, it is calculated from CPU time.',
};
// Shares of the threads' time: a loss that would print as 0.0%, and a sum of losses that is not worth a change.
const LEAST_LOSS = 0.0005, LITTLE_LOSS = 0.02;

const knownCauses = Object.keys(losses).filter(cause => losses[cause].seconds !== null);
const lostInAll = unit => knownCauses.length && losses[knownCauses[0]][unit] !== null ? sum(knownCauses.map(cause => losses[cause][unit])) : null;
const largestCauses = knownCauses.filter(cause => losses[cause].seconds >= LEAST_LOSS * threadSeconds).sort((a, b) => losses[b].seconds - losses[a].seconds);
const lossSite = cause => data.sites.items[data.loss_sites[cause]];
const isTransfer = cause => cause.endsWith('_transfer');
const toTry = advice => make('p', {}, make('b', {}, 'Try: '), advice);

// A finding is {topic, title, place, details}, with any `advice` that those give. Each of the following gives one, or nothing if it does not apply.
function stuckFinding() {
  const {standing, ending: {stuck_seconds: stuck}} = data;
  if (!standing || !(standing.finding || standing.is_standstill)) return;
  const waiting = standing.groups.items.filter(group => group.state !== 'idle' && !group.died), [first] = waiting;
  const isOnePlace = waiting.length === 1 && first.kind;
  return {topic: 'Where the job is stuck', title: standing.finding ? 'Ranks wait for each other' : 'All threads are waiting',
    place: isOnePlace && `${first.kind} ${lineOf(first) && placeOf(first)}`.trim(), details: [
      make('p', {}, standing.finding ? `${withArrows(standing.finding)} That is how a deadlock looks.`
        : `No thread has run the program’s own code for ${seconds.down(stuck)}. That may be a deadlock, or one very long call.`),
      make('p', {}, linkTo('standing', 'See which call each one is in, and whom it waits for'))]};
}

// The factors have this waiting under other names, so where it leads, none of them is blamed.
function cpuFinding() {
  if (!data.cpu_wait?.is_largest_loss) return;
  const {meaning, finding, advice} = data.cpu_wait;
  return {topic: 'What to change: how the job is run', title: 'Waiting for a CPU', place: meaning, details: [make('p', {}, finding), toTry(advice),
    faint('These waits are thread-seconds. ', threadSeconds !== null && 'The factors show them as other losses, or as useful time.')]};
}

function waitedForFinding() {
  const {verdict, culprit} = data, [cause] = largestCauses;
  if (!culprit || (transferFinding() && losses[cause].seconds > 2 * verdict.seconds * run.threads)) return;
  const {label} = data.hotspots.items.find(row => row.number === culprit.number) ?? culprit;
  return {topic: `The code to change${verdict.estimated ? ' (estimated)' : ''}`, title: label, isCode: true, isVerdict: true,
    place: verdict.file ? lineOf(verdict) : culprit.module && `in ${culprit.module}`,
    details: [make('p', {}, verdict.finding), faint(`The seconds and percentages are of the ${script ? 'step' : 'run'}’s elapsed time. `, linkTo('hotspots', 'See all functions'))]};
}

// Only transfer is lost at its site. For the other causes, a site is where threads waited for code that is elsewhere.
function transferFinding() {
  const [cause] = largestCauses, site = cause && isTransfer(cause) && lossSite(cause);
  if (!site || !lineOf(site) || lostInAll('seconds') < LITTLE_LOSS * threadSeconds) return;
  const {name, advice} = data.causes[cause], lost = losses[cause].seconds, runtime = cause.startsWith('mpi') ? 'MPI library' : 'OpenMP runtime';
  return {topic: `The code to change${isEstimated(cause) ? ' (estimated)' : ''}`, title: site.function ? withoutParameters(site.function) : site.kind, isCode: true,
    place: site.file || !site.function ? lineOf(site) : `in ${fileName(site.module)}`, advice, details: [
      make('p', {}, `The largest loss is ${name}, which added ${seconds(lost / run.threads)} (${percent(lost / threadSeconds)}) to the elapsed time. `,
        `Its largest part is at the ${site.kind} here, where the ${runtime} itself took ${percent(site.runtime_seconds / threadSeconds)} of the threads’ time.`),
      toTry(advice), faint(!site.file && 'For a file and a line, compile with -g. ', linkTo('sites', 'See all places where threads waited'))]};
}

function costliestCode() {
  const [first] = data.hotspots.items;
  return first && !first.stand_in && make('p', {}, 'The function with the most time of its own is ', breakable(first.label), '. ', linkTo('hotspots', 'See all functions'));
}

function whyNoCode(cause) {
  if (isTransfer(cause)) return 'No one place in the code is known to have a large part in it.';
  if (data.lacks_samples) return 'There are too few samples to name the code that was waited for. A longer run gives more.';
  return data.sampling ? 'The samples single out no function that was waited for.' : 'No call stacks were sampled, so the code that was waited for is not known.';
}

function lossFinding() {
  if (!knownCauses.length) return;
  const [cause] = largestCauses;
  if (lostInAll('seconds') < LITTLE_LOSS * threadSeconds)
    return {topic: 'What was found', title: 'Little time was lost to waiting',
      details: [make('p', {}, 'To save time or energy, the useful work itself has to get cheaper.'), costliestCode()]};
  return {topic: `The largest loss${isEstimated(cause) ? ' (estimated)' : ''}`, title: data.causes[cause].name, place: data.causes[cause].meaning,
    details: [!data.verdict && make('p', {}, whyNoCode(cause))]};
}

function noFinding() {
  const why = run.seconds === null ? 'No rank has saved its figures.' : !run.complete && !run.partial ? 'The ranks did not all save their figures at one moment.'
    : !run.measure.includes('efficiency') ? `This run did not measure ${run.measure.includes('mpi') ? 'efficiency' : 'any MPI or OpenMP'}.` : 'The waiting in MPI and OpenMP could not be seen.';
  return {topic: 'What was found', title: 'The losses are not known', details: [make('p', {}, why), costliestCode()]};
}

const firstFinding = () => stuckFinding() || cpuFinding() || waitedForFinding() || transferFinding() || lossFinding() || noFinding();

// `where` ends the topic, for a step of a script.
function leadOf({topic, title, place, isCode, details}, where = '') {
  return make('div', {id: 'lead', class: isCode ? 'code' : ''}, make('h2', {}, topic, where), make('p', {id: 'title'}, breakable(shortened(title, 120), 24)),
    place && make('p', {id: 'place'}, breakable(place, 28)), details);
}

// What is lost of a whole, with a bar if its share is known.
function lostFigure(id, amountLost, label, share, paint, ...remark) {
  return make('div', {id}, make('p', {}, make('span', {class: 'headline'}, amountLost), ` ${label}`), share !== null && bar(share, paint), faint(...remark));
}

function lostFigures() {
  const time = lostInAll('seconds'), spent = lostInAll('joules'), toWhat = alone ? 'lost to MPI' : 'lost';
  return [time !== null && lostFigure('lost-time', seconds(time / run.threads), `of elapsed time ${toWhat}`, time / threadSeconds, 'var(--lost)',
    `${percent(time / threadSeconds)} of the ${seconds(run.seconds)} profiled.`,
    run.threads > 1 && ` That is how long a thread waited on average: ${seconds(time)} in thread-seconds, summed over ${plural(run.threads, 'thread')}.`),
  spent !== null && lostFigure('lost-energy', sayAtLeast(joules, spent, data.thread_energy.at_least), `of energy ${toWhat} (${data.thread_energy.basis})`,
    spent / energy.joules, 'var(--energy)', `${percent(spent / energy.joules)} of the ${threadJoules(energy.joules)} that the threads used while profiled. They used it while waiting.`)];
}

function totalFigure() {
  const {energy: used, cost: {money, currency, co2_grams: carbon}, seconds: whole} = data.total, spent = used.total_joules ?? used.joules, time = whole ?? run.seconds;
  const span = whole === null ? 'while profiled' : script ? 'for the whole script' : 'for the whole job';
  if (spent === null) return time !== null && lostFigure('total', seconds(time), span, null, '', 'No energy was measured.');
  const sayMoney = formatter((value, round) => value < 1 ? round(value, value ? powerOf(value) - 2 : 0).toPrecision(3) : round(value, -2).toFixed(2));
  const part = (say, value) => sayAtLeast(say, value, used.at_least);
  const more = [used.total_joules_range && !used.at_least && `the estimate’s range is ${sayRange(joules, ...used.total_joules_range)}`, used.gpu_joules > 0 && `${part(joules, used.gpu_joules)} by GPUs`,
    money !== null && `${part(sayMoney, money)} ${currency || ''}`.trim(), carbon !== null && `${part(amount('g'), carbon)} of CO₂`];
  return lostFigure('total', part(joules, spent), `(${data.total.basis}) in ${seconds(time)} ${span}`, null, '', more.filter(Boolean).join(' · '));
}

// What is in neither part went on a leader in MPI, before the region.
function idleBefore(site) {
  const all = site.for_work_seconds + site.runtime_seconds, idle = site.idle_seconds - (site.seconds - all);
  return site.module && idle >= all / 10 ? `, where ${percent(idle / all)} of the waiting is for the region to begin` : '';
}

function whereItShows(cause) {
  const site = lossSite(cause), holder = data.causes[cause].is_on_path && data.critical_path_ranks?.[0], path = data.model.critical_path_seconds;
  const held = holder && (holder.at_least ? sayRange(percent, holder.seconds / path, holder.at_most_seconds / path) : percent(holder.seconds / path));
  return (site || holder) && faint(site && breakable(`It shows most in ${site.kind} ${placeOf(site)}${cause === 'openmp_load_balance' ? idleBefore(site) : ''}. `),
    holder && `Rank ${holder.rank} holds ${held} of the critical path.`);
}

function lossCard(cause, place, givenAdvice) {
  const lost = losses[cause], {name, meaning, advice} = data.causes[cause], rivals = place ? [] : bounds?.could_be_larger ?? [];
  const within = (unit, scale, say) => isEstimated(cause) ? ` (${estimatedRange(end => end.losses[cause][unit] / scale, say)})` : '';
  return make('div', {class: 'loss'}, make('h3', {}, `${place + 1}. ${name}`, isEstimated(cause) && ' (estimated)'),
    make('p', {}, `${percent(lost.seconds / threadSeconds)}${within('seconds', threadSeconds, percent)} of the time`,
      lost.joules !== null && ` and ${marked(threadJoules(lost.joules) + within('joules', 1, joules))}`, `: ${meaning}.`),
    rivals.length > 0 && faint(`Within the estimate’s uncertainty, ${rivals.map(rival => data.causes[rival].name).join(' or ')} could be larger.`),
    whereItShows(cause), advice !== givenAdvice && toTry(advice));
}

// Where the job is stuck or short of CPUs, the causes of the model would only mislead.
function lossCards(finding) {
  const causes = stuckFinding() || cpuFinding() ? [] : largestCauses.slice(0, 3), {verdict, cpu_wait: cpuWait} = data;
  const remarks = [verdict && !finding.isVerdict && !stuckFinding() && make('p', {id: 'also'}, make('b', {}, `Also found${verdict.estimated ? ' (estimated)' : ''}: `), verdict.finding),
    cpuWait && finding.title !== cpuFinding()?.title && faint(cpuWait.finding)];
  return [causes.length > 0 && make('div', {class: 'columns'}, causes.map((cause, place) => lossCard(cause, place, finding.advice))), ...remarks];
}

function trustTerms() {
  const {basis: whole, energy: {at_least: isBound, measured}} = data.total, own = data.thread_energy.basis;
  const bases = measured === null ? [] : [...new Set([whole, own])].filter(each => BASES[each]);
  return [...bases.map(each => [`Energy is ${each}`, BASES[each]]),
    isBound && ['At least', 'some readings or results are missing, so the true figure may be higher.']];
}

function modelTerms() {
  return [alone && ['OpenMP could not be observed', 'any efficiency or loss here is that of MPI alone.'],
    bounds && ['Serialisation and transfer are estimated', `the critical path was followed for ${sayFollowed(data.model.followed_share)} of the run.`],
    run.seconds !== null && ['Profiled', run.mpi_library ? 'the time from MPI_Init to MPI_Finalize, less any in which the program turned profiling off.' : 'the part of the run that the tables below cover.'],
    data.critical_path_ranks?.length > 0 && run.ranks > 1 && CRITICAL_PATH];
}

function addVerdict() {
  const finding = firstFinding();
  section('verdict', '', leadOf(finding), make('div', {class: 'columns'}, lostFigures(), totalFigure()), lossCards(finding), terms(...trustTerms(), ...modelTerms()));
}
