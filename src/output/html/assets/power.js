// The time axis, and the power over it.
const xOfTime = (view, width, time) => LEFT + (width - LEFT - RIGHT) * (time - view.begin) / (view.end - view.begin);
const timeOfX = (view, width, x) => view.begin + (view.end - view.begin) * (x - LEFT) / (width - LEFT - RIGHT);

function clipToPlot(pen, width, height) {
  pen.beginPath();
  pen.rect(LEFT, 0, width - LEFT - RIGHT, height);
  pen.clip();
}

function powerChart(points, view, height, basis) {
  return canvas('Power over time', height, (pen, width) => {
    const yOf = points.length ? valueAxis(pen, width, height, largest(points.map(point => point.watts)), watts) : () => 0;
    const [times, step] = ticks(view.begin, view.end, width / 110);
    for (const time of times)
      write(pen, `${time.toFixed(Math.max(0, -Math.floor(Math.log10(step))))} s`, xOfTime(view, width, time), height - 10, 'center');
    clipToPlot(pen, width, height);
    const xOf = time => Math.max(0, Math.min(xOfTime(view, width, time), width));
    pen.beginPath();
    points.forEach((point, index) => {
      pen.lineTo(xOf(index ? points[index - 1].end_seconds : 0), yOf(point.watts));
      pen.lineTo(xOf(point.end_seconds), yOf(point.watts));
    });
    pen.strokeStyle = pen.fillStyle = colour('energy');
    pen.lineWidth = 1.5;
    pen.stroke();
    pen.lineTo(xOf(points.length ? points.at(-1).end_seconds : 0), yOf(0));
    pen.lineTo(xOf(0), yOf(0));
    pen.globalAlpha = 0.15;
    pen.fill();
  }, (x, y, width) => {
    const time = timeOfX(view, width, x), point = time >= 0 && points.find(each => each.end_seconds >= time);
    return point && `${watts(point.watts)} (${basis}) at ${seconds(time)}`;
  });
}
