// A script with several steps: the top card of them all, their table, and the losses of the step that is shown.
const STEP_STATES = {cut_short: 'cut short', running: 'still running', unsaved: 'nothing saved'};
const stepState = step => step.damaged ? 'damaged' : step.complete ? '' : STEP_STATES[step.ending?.state] ?? 'incomplete';
const largestLossOf = step => step.is_standstill ? 'a standstill' : step.waits_for_cpu ? 'waiting for a CPU' : data.causes[step.largest_loss]?.name ?? '';

function scriptFigures() {
  const {lost_seconds: time, lost_joules: spent, thread_seconds: allTime, joules: allSpent} = script;
  const shareOf = (part, whole) => whole ? part / whole : null, inPart = 'Some steps do not have this figure.';
  return [time !== null && lostFigure('lost-time', sayAtLeast(seconds, time, script.seconds_at_least), 'lost in all steps, in thread-seconds', shareOf(time, allTime), 'var(--lost)',
    allTime ? `${percent(time / allTime)} of the ${seconds(allTime)} that all threads of all steps took together.` : inPart),
  spent !== null && lostFigure('lost-energy', sayAtLeast(joules, spent, script.joules_at_least), `of energy lost in all steps (${data.total.basis})`, shareOf(spent, allSpent), 'var(--energy)',
    allSpent ? `${percent(spent / allSpent)} of the ${asBound(joules, script.joules_at_least)(allSpent)} that the threads used while profiled.` : inPart)];
}

function whichStep() {
  const own = lostInAll('seconds'), name = `Step ${script.shown}, ${programOf(run.command)},`;
  const share = own > 0 && !script.seconds_at_least ? `, ${percent(own / script.lost_seconds)} of what all steps lost` : '';
  return make('p', {id: 'which'}, own > 0 ? `${name} lost the most: ${seconds(own)} in thread-seconds${share}. ` : `${name} used the most time on its nodes. `,
    linkTo('step', `See step ${script.shown}`));
}

function addScriptVerdict() {
  section('verdict', '', leadOf(firstFinding(), `, in step ${script.shown}`), make('div', {class: 'columns'}, scriptFigures(), totalFigure()), whichStep(),
    script.notes.map(note => faint(note)), terms(...trustTerms(), THREAD_SECONDS,
      script.steps.items.some(step => step.openmp_unobserved && step.lost_seconds !== null) && ['MPI alone', 'in some steps OpenMP could not be observed, so only their losses to MPI count.']));
}

function addSteps() {
  const all = script.all_steps.efficiency.time, parallel = all.parallel ?? all.mpi.parallel;
  const sayJoules = (value, step) => value === null ? '–' : twoLines(sayAtLeast(joules, value, step.at_least), step.basis !== 'measured' && `(${step.basis})`);
  const nameOf = (name, step) => twoLines(name, [stepState(step), step.number === script.shown && 'shown below'].filter(Boolean).join(', '));
  section('steps', 'Steps', table([['step', step => `${step.number}. ${shortened(step.command ?? '', 100)}`, null, nameOf],
    ['lost thread-seconds', step => step.lost_seconds, seconds], ['lost energy', step => step.lost_joules, sayJoules],
    ['elapsed time', step => step.whole_seconds ?? step.seconds, seconds], ['energy', step => step.total_joules, sayJoules],
    ['parallel efficiency', step => step.parallel_efficiency, (value, step) => twoLines(factor(value), value !== null && step.openmp_unobserved && '(MPI alone)')],
    ['ranks', step => step.ranks, count], ['largest loss', largestLossOf]], script.steps.items, 0),
    parallel !== null && make('p', {}, `Over all steps, the parallel efficiency${all.parallel === null ? ' of MPI alone' : ''} is ${factor(parallel)}.`),
    faint(cutRemark(script.steps), `The rest of this page is about step ${script.shown}. For the page of step N, run: wattpath report --html FILE DIR/job-N`));
}

function addShownStep() {
  section('step', `Step ${script.shown}`, make('h3', {}, breakable(shortened(run.command, 200))), faint(jobFacts().join(' · ')),
    make('div', {class: 'columns'}, lostFigures().filter(Boolean).map(figure => Object.assign(figure, {id: `step-${figure.id}`}))),
    lossCards(firstFinding()), terms(...modelTerms()));
}
