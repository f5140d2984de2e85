// What all parts of a run's report say alike: the basis of its joules, its estimates and its places.
// Of a script, these are about the step that is shown.
const {run, energy, efficiency, losses, bounds, script} = data;
const basis = [data.thread_energy.basis, data.thread_energy.at_least && 'at least'].filter(Boolean).join(', ');
const marked = text => basis === 'measured' ? text : `${text} (${basis})`;
const alone = data.model.openmp_unobserved;
const threadSeconds = data.model.ladder_seconds?.at(-1) ?? null;

// For the threads' joules, wherever `marked` labels them.
const threadJoules = asBound(joules, data.thread_energy.at_least);

// `bounds` has a loss only if it is an estimate. `of` takes a figure from one of its two ends.
const isEstimated = key => Boolean(bounds?.least.losses[key]);
const estimatedRange = (of, say) => sayRange(say, of(bounds.least), of(bounds.most));

const CRITICAL_PATH = ['Critical path', 'the longest sequence of work in which each piece had to wait for the one before. Only work on it can shorten the run.'];
const THREAD_SECONDS = ['Thread-seconds', 'time summed over threads. Four threads that wait for 10 s lose 40 thread-seconds.'];

// A C++ signature can fill a screen. A bracket among the arguments of a template does not begin it.
function withoutParameters(name) {
  let depth = 0;
  for (const {0: mark, index} of name.matchAll(/operator(?:\(\)|[-<>=]+)|\(anonymous namespace\)|[<>{}(]/g)) {
    if (mark === '(' && index && !depth) return name.slice(0, index);
    depth += {'<': 1, '{': 1, '>': -1, '}': -1}[mark] ?? 0;
  }
  return name;
}

const shortened = (text, letters) => text.length > letters ? `${[...text].slice(0, letters).join('')}…` : text;
const withArrows = circle => circle.replaceAll(' -> ', ' → ');

// "file:line", or else the address in a program or library. Empty if a site has neither.
function lineOf(site) {
  if (site.file) return `${fileName(site.file)}:${site.line}`;
  return site.module ? `${fileName(site.module)}+0x${site.address.toString(16)}` : '';
}

function placeOf(site) {
  if (!lineOf(site)) return site.kind === 'omp idle' ? 'after the last parallel region' : 'at other places';
  return `at ${lineOf(site)}${site.function ? ` in ${withoutParameters(site.function)}` : ''}`;
}

const linkTo = (id, text) => make('a', {href: `#${id}`}, text);
const cutRemark = ({items, count: total}) => total > items.length && `These are the first ${count(items.length)} of ${count(total)}; the JSON report has all. `;
