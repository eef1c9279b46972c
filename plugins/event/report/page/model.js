// The report as the views need it: one list of ranks, each with its use on a common grid of time.

const CELL_BUDGET = 2e6;
// CPU time is counted in ticks, so its rate over a shorter time is noise.
const SHORTEST_CPU_SPAN = 0.1;

const KINDS = {
  failed: "Failed",
  lost: "Lost",
  memory: "Most memory",
  idle: "Idle",
  busy: "Most CPU",
  slow: "Ran longest",
  reads: "Read most",
  writes: "Wrote most",
};

function greatest(items, valueOf) {
  return items.reduce((most, item) => Math.max(most, valueOf(item) || 0), 0);
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

function decodePoints(numbers) {
  const points = [];
  for (let i = 0, time = 0, cput = 0; i < numbers.length; i += 3) {
    time += numbers[i] / 1000;
    cput += numbers[i + 1] / 1000;
    points.push({time, cput, rss: numbers[i + 2] * 1024});
  }
  return points;
}

// The rank's CPU time as a function of time, which must be asked in rising order.
function cpuClock(rank, points) {
  const knots = [{time: rank.start, cput: 0}];
  for (const point of points)
    if (Math.min(point.time - knots.at(-1).time, rank.end - point.time) >= SHORTEST_CPU_SPAN)
      knots.push(point);
  knots.push({time: rank.end, cput: rank.cput ?? points.at(-1)?.cput ?? 0});
  let next = 1;
  return time => {
    while (next < knots.length - 1 && knots[next].time < time) next++;
    const [from, to] = [knots[next - 1], knots[next]];
    return from.cput + ((to.cput - from.cput) * (time - from.time)) / (to.time - from.time);
  };
}

function overlap(rank, column, step) {
  const from = Math.max(column * step, rank.start),
    to = Math.min((column + 1) * step, rank.end);
  return {from, to, length: to - from};
}

// Gives the rank `cpu`, in cores, and `rss` for each column; NaN where it was not running.
function resample(rank, points, {columns, step}) {
  rank.cpu = new Float32Array(columns).fill(NaN);
  rank.rss = new Float32Array(columns).fill(NaN);
  if (rank.start === null) return;
  const cputAt = cpuClock(rank, points);
  for (let column = 0, next = 0; column < columns; column++) {
    const {from, to, length} = overlap(rank, column, step);
    if (length < 1e-7) continue;
    const before = cputAt(from);
    rank.cpu[column] = Math.max(cputAt(to) - before, 0) / length;
    let rss = points[next]?.rss ?? rank.max_rss ?? 0;
    while (next < points.length - 1 && points[next].time < to)
      rss = Math.max(rss, points[++next].rss);
    rank.rss[column] = rss;
  }
}

// For each column, how the running ranks spread.
function summarize(ranks, key, {columns, step}) {
  const shares = {least: 0, low: 0.1, median: 0.5, high: 0.9, most: 1};
  const bands = {least: [], low: [], median: [], high: [], most: [], sum: []};
  for (let column = 0; column < columns; column++) {
    const values = Float32Array.from(ranks.map(rank => rank[key][column]).filter(isFinite)).sort();
    for (const [name, share] of Object.entries(shares))
      bands[name].push(values[Math.round(share * (values.length - 1))] ?? NaN);
    // A rank counts for the part of the column in which it ran.
    const partOf = rank => (rank[key][column] * overlap(rank, column, step).length) / step || 0;
    bands.sum.push(ranks.reduce((sum, rank) => sum + partOf(rank), 0));
  }
  return bands;
}

// By kind, with the most notable rank of each first.
function groupFindings(report, ranks) {
  const groups = new Map(Object.keys(KINDS).map(kind => [kind, []]));
  const byName = new Map(ranks.map(rank => [`${rank.job}.${rank.rank}`, rank]));
  const failures = ranks
    .filter(rank => groups.has(rank.outcome))
    .map(rank => ({kind: rank.outcome, rank}));
  const outliers = report.outliers.map(one => ({
    ...one,
    rank: byName.get(`${one.job}.${one.rank}`),
  }));
  for (const finding of [...failures, ...outliers]) {
    groups.get(finding.kind).push(finding);
    finding.rank.findings.push(finding);
  }
  return [...groups.values()].filter(group => group.length);
}

// The ranks to name where there is room for few: the first of each kind, then the second, and on.
function notableRanks(groups, count) {
  const ranks = new Set();
  for (let place = 0; place < 3; place++)
    for (const group of groups) if (group[place]) ranks.add(group[place].rank);
  return [...ranks].slice(0, count);
}

function createModel({report, points}) {
  const ranks = [report, ...report.spawned_jobs].flatMap(job =>
    job.ranks.map(rank => ({...rank, job: job.job, isSpawned: job !== report, findings: []})),
  );
  const span = Math.max(greatest(ranks, rank => rank.end) || report.walltime, 0.001);
  const columns = clamp(Math.floor(CELL_BUDGET / ranks.length), 30, 300);
  const grid = {span, columns, step: span / columns};
  ranks.forEach((rank, index) => {
    rank.index = index;
    const own = decodePoints(points[index]);
    // Of a lost rank nothing is known after its last sample.
    if (rank.outcome === "lost") rank.end = own.at(-1)?.time ?? rank.start;
    resample(rank, own, grid);
  });
  const bands = {cpu: summarize(ranks, "cpu", grid), rss: summarize(ranks, "rss", grid)};
  return {report, ranks, ...grid, bands, findings: groupFindings(report, ranks)};
}
