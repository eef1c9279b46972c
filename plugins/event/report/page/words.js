// Figures and ranks in words, written as the table of --report writes them.

function describeCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function describeSize(bytes) {
  const unit = clamp(Math.floor(Math.log2(bytes) / 10), 0, 6),
    value = bytes / 1024 ** unit;
  return `${value.toFixed(unit && value < 99.95 ? 1 : 0)} ${unit ? " KMGTPE"[unit] + "i" : ""}B`;
}

function describeTime(seconds) {
  if (seconds < 99.95) return `${seconds.toFixed(seconds < 1 ? 3 : seconds < 10 ? 2 : 1)} s`;
  const whole = Math.round(seconds),
    padded = part => String(Math.floor(part) % 60).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${padded(whole / 60)}:${padded(whole)}`;
}

function describeLoad(cores) {
  return cores >= 10 ? describeCount(Math.round(cores), "core") : `${Math.round(cores * 100)}%`;
}

const MEASURES = {
  walltime: {title: "Wall time", describe: describeTime},
  cput: {title: "CPU time", describe: describeTime},
  max_rss: {title: "Peak memory", describe: describeSize},
  read_bytes: {title: "Read", describe: describeSize},
  written_bytes: {title: "Written", describe: describeSize},
};

// What is plotted over time. `floor` is the least top of a scale, and `about` its findings.
const SIGNALS = {
  cpu: {title: "CPU", describe: describeLoad, floor: 1, about: "cput"},
  rss: {title: "Memory", describe: describeSize, floor: 1024, about: "max_rss"},
};

function describeMeasure(key, value) {
  return value === null ? "–" : MEASURES[key].describe(value);
}

function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function rankName(rank) {
  return `rank ${rank.rank}${rank.isSpawned ? ` of job ${rank.job}` : ""}`;
}

function rankPlace(rank) {
  return rankName(rank) + (rank.host === null ? "" : ` on ${rank.host}`);
}

function describeExit(rank) {
  if (rank.out_of_memory) return "out of memory";
  if (rank.signal) return rank.signal_name ?? `signal ${rank.signal}`;
  return rank.exit === null ? "its end is unknown" : `exit ${rank.exit}`;
}

function describeOutcome(rank) {
  return rank.outcome.replace("_", " ") + (rank.exit ? `, ${describeExit(rank)}` : "");
}

function describeFinding({rank, field, typical}) {
  if (!field) return describeExit(rank);
  return (
    `${describeMeasure(field, rank[field])}${field === "cput" ? " of CPU" : ""}, ` +
    `against a typical ${describeMeasure(field, typical)}`
  );
}

// The class that colours a finding.
function toneOf(finding) {
  return finding?.field ? "odd" : (finding?.kind ?? "soft");
}
