// A line of a job's table.
export const row = (job, ours, against, theirs, target) => ({
  job,
  ours,
  against,
  theirs,
  ratio: ours / theirs,
  target,
});

/** Two rates per CPU-second, and the same by the clock. */
export const rateRow = (job, ours, against, theirs, target) => ({
  ...row(job, ours.perCpuSecond, against, theirs.perCpuSecond, target),
  'ours a second': ours.perSecond,
  'theirs a second': theirs.perSecond,
});
