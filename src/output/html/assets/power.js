// The time axis, and the power over it. Time 0 is the start of the profile.
const xOfTime = (view, width, time) => LEFT + (width - LEFT - RIGHT) * (time - view.begin) / (view.end - view.begin);
const timeOfX = (view, width, x) => view.begin + (view.end - view.begin) * (x - LEFT) / (width - LEFT - RIGHT);

// The run's time, with what stop markers have left out. Older results do not say how much that is.
function axisSeconds() {
  const {seconds: profiled, stopped_seconds: stopped} = data.run;
  return stopped === null ? Math.max(profiled ?? 0, data.power.items.at(-1)?.end_seconds ?? 0) : profiled + stopped;
}

const sayStops = () => data.run.stopped_seconds > 0 &&
  `The axis is ${seconds(axisSeconds())} long: ${seconds(data.run.seconds)} were profiled, and stop markers left out the rest, and its energy. `;

function clipToPlot(pen, width, height) {
  pen.beginPath();
  pen.rect(LEFT, 0, width - LEFT - RIGHT, height);
  pen.clip();
}

function drawTimeAxis(pen, view, width, y) {
  const digits = step => Math.max(0, -Math.floor(Math.log10(step)));
  const letters = view.end.toFixed(digits((view.end - view.begin) / 10)).length + 2;
  const [times, step] = ticks(view.begin, view.end, (width - LEFT - RIGHT) / (7 * letters + 30));
  for (const time of times) {
    const text = `${time.toFixed(digits(step))} s`, half = pen.measureText(text).width / 2;
    write(pen, text, Math.min(xOfTime(view, width, time), width - half), y, 'center');
  }
}

// The steps that have samples, up to the end of the axis.
function powerSteps(end) {
  return data.power.items.map((step, index, all) => ({...step, begin: all[index - 1]?.end_seconds ?? 0, end: Math.min(step.end_seconds, end)}))
    .filter(step => step.watts !== null && step.begin < step.end);
}

const sayPowerGaps = (steps, end) => [steps.length > 0 && sum(steps.map(step => step.end - step.begin)) < 0.98 * end && 'Where the curve breaks off, there are no samples of the power. ',
  steps.some(step => step.at_least) && 'Where it is dashed, a node or a counter lacks samples, and the power is at least that. '];

function drawPower(pen, steps, xOf, yOf) {
  pen.strokeStyle = pen.fillStyle = colour('energy');
  pen.lineWidth = 1.5;
  steps.forEach((step, index) => {
    const [left, right, y] = [xOf(step.begin), xOf(step.end), yOf(step.watts)], before = steps[index - 1];
    pen.globalAlpha = step.at_least ? 0.05 : 0.15;
    pen.fillRect(Math.round(left), y, Math.round(right) - Math.round(left), yOf(0) - y);
    pen.globalAlpha = 1;
    pen.setLineDash(step.at_least ? [3, 3] : []);
    pen.beginPath();
    if (before?.end === step.begin) pen.lineTo(left, yOf(before.watts));
    pen.lineTo(left, y);
    pen.lineTo(right, y);
    pen.stroke();
  });
}

const sayPower = (step) => `${sayAtLeast(asBound(watts, data.thread_energy.at_least), step.watts, step.at_least && !data.thread_energy.at_least)} (${basis}) from ${seconds(step.begin)} to ${seconds(step.end)}`;

function powerChart(steps, view, height) {
  const chart = canvas('Power over time', height, (pen, width) => {
    const yOf = steps.length ? valueAxis(pen, width, height, largest(steps.map(step => step.watts)), watts) : () => 0;
    drawTimeAxis(pen, view, width, height - 10);
    clipToPlot(pen, width, height);
    drawPower(pen, steps, time => Math.max(0, Math.min(xOfTime(view, width, time), width)), yOf);
  }, (x, y, width) => {
    const time = timeOfX(view, width, x), step = steps.find(each => each.begin <= time && time < each.end);
    return x >= LEFT && x <= width - RIGHT && steps.length > 0 && (step ? sayPower(step) : 'no sample of the power');
  });
  const xOfStep = step => Math.max(LEFT, Math.min(xOfTime(view, chart.clientWidth, step.begin), chart.clientWidth));
  if (steps.length) showTipsByKey(chart, steps.length, 1, index => [sayPower(steps[index]), xOfStep(steps[index]), height - BOTTOM]);
  return chart;
}

// A timeline has the curve under its rows, so it stands here only without one.
function addPower() {
  const end = axisSeconds(), steps = hasTimeline ? [] : powerSteps(end);
  const beside = data.beside.map(each => `${each.name} ${sayAtLeast(joules, each.joules, each.at_least)}`).join(', ');
  if (steps.length || beside)
    section('power', `Power (${basis})`, steps.length > 0 && [powerChart(steps, {begin: 0, end}, 170), faint(sayStops(), sayPowerGaps(steps, end))],
      beside && faint(`Measured beside the job's energy, and not part of it: ${beside}.`));
}
