// The report of one run: its heading and warnings, and the order of its sections.
const programOf = command => fileName(command.split(' ')[0]);

function batchJob(withStep) {
  return run.job_id && [`${run.scheduler ?? 'batch'} job ${run.job_id}`, withStep && run.step_id && `step ${run.step_id}`,
    run.array_task_id && `task ${run.array_task_id} of array ${run.array_job_id}`, run.user && `user ${run.user}`, run.account && `account ${run.account}`].filter(Boolean).join(', ');
}

const startOf = job => new Date(1000 * job.started_unix_seconds).toLocaleString('en-GB', {dateStyle: 'medium', timeStyle: 'short'});

// An MPI describes itself at length, but starts with its name and version.
function jobFacts() {
  const share = data.overhead.estimated_share, overhead = share !== null && `wattpath’s own cost: an estimated ${(100 * share).toFixed(2)}%`;
  return [plural(run.ranks, 'rank'), run.threads && plural(run.threads, 'thread'), plural(run.nodes, 'node'), run.mpi_library?.split(/[,\n]/)[0],
    batchJob(true), startOf(run), overhead].filter(Boolean);
}

function addHeading() {
  const programs = script && [...new Set(script.steps.items.filter(step => step.command).map(step => programOf(step.command)))];
  const title = script ? `A script of ${script.steps.count} steps: ${programs.join(', ')}` : run.command;
  document.title = `wattpath: ${script ? shortened(title, 80) : programOf(title)}`;
  main.append(make('h1', {}, breakable(shortened(title, 200))), faint((script ? [batchJob(false), startOf(script)].filter(Boolean) : jobFacts()).join(' · ')));
}

// `subject` is the run, or a step of the script.
function sayEnding(subject, {state, age_seconds: age, exit_status: status}) {
  return {cut_short: `${subject} was cut short.`, running: `${subject} was still running when it last saved, ${seconds(age)} before this page was written.`,
    unsaved: `${subject} has saved nothing. It is still starting, or it ended before its first save.`,
    finished: status !== 0 && `${subject} failed with exit status ${status}, so it may have been cut short.`}[state];
}

function addWarnings() {
  const subject = script ? `Step ${script.shown}` : 'This run', ending = sayEnding(subject, data.ending);
  const covered = run.partial ? `Its figures are partial: they cover the ${seconds(run.seconds)} that all ranks have saved.`
    : run.seconds !== null && 'Its figures are those that were saved, and it has no efficiency factors.';
  const others = script?.steps.items.filter(step => step.number !== script.shown && (step.damaged || step.ending)) ?? [];
  const ofOthers = others.slice(0, 5).map(step => step.damaged ? `The results of step ${step.number} are damaged or gone.` : sayEnding(`Step ${step.number}`, step.ending));
  const warnings = [ending && [make('b', {}, ending), !run.complete && covered && ` ${covered}`],
    others.length > 0 && [make('b', {}, ofOthers.filter(Boolean).join(' ')), others.length > 5 && ` The table of steps marks ${count(others.length - 5)} more.`],
    data.has_large_overhead && [make('b', {}, `Measuring ${script ? `step ${script.shown}` : 'this run'} had a large overhead.`),
      ` It took an estimated ${percent(data.overhead.estimated_share)} of the threads’ time, so some of the losses here may be wattpath’s own.`,
      ' Measure less, as without --trace or instrumented functions, and compare.']];
  main.append(...warnings.filter(Boolean).map(warning));
}

function addStanding() {
  if (!data.standing) return;
  const {groups, finding} = data.standing;
  section('standing', `Where the ${run.mpi_library ? 'ranks' : 'threads'} stand, as last saved`, finding && warning(withArrows(finding)),
    make('ul', {}, groups.items.map(group => make('li', {}, breakable(group.text)))), faint(cutRemark(groups)));
}

function addNotes() {
  if (data.notes.count) section('notes', 'Notes', data.notes.items.map(note => make('p', {}, note)), faint(cutRemark(data.notes)));
}

function addContents() {
  const sections = [...main.querySelectorAll('section > h2')].map(title => [linkTo(title.parentNode.id, title.textContent), ' ']);
  document.getElementById('verdict').after(make('nav', {'aria-label': 'Sections'}, sections));
}

main.replaceChildren();
addHeading();
addWarnings();
if (script) {
  addScriptVerdict();
  addSteps();
  addShownStep();
} else {
  addVerdict();
}
addStanding();
addEfficiency();
addHotspots();
addSites();
addRanks();
addPairs();
addTimeline();
addPower();
addGpus();
addCalls();
addRegions();
addFunctions();
addMetrics();
addNotes();
addContents();
