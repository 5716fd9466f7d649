// Splitting parties into teams: first by their sizes, and then by their ratings.
import { sumOf } from './settings.js';

/** Packing is hard in general. A search that is this long gives up, and tries again with whoever comes next. */
const MOST_STEPS = 5000;
/** In a team of up to this many groups, two groups at once may change sides too. */
const MOST_GROUPS_TO_PAIR = 8;
const MOST_SWAPS = 64;

/**
 * Gives the sizes of the groups in each team, so that team `i` has from `fewest[i]` to `most[i]` players. It always
 * uses one group of the size `first`, and up to `counts[size]` more of each size.
 */
export function packSizes(
  first: number,
  counts: readonly number[],
  fewest: readonly number[],
  most: readonly number[],
): number[][] | undefined {
  const left = [...counts];
  const teams = most.map((): number[] => []);
  const deadEnds = new Set<string>();
  let steps = 0;

  function fillFrom(team: number): boolean {
    const sizes = teams[team];
    if (!sizes) return true;
    const state = `${team} ${left.join()}`;
    if (deadEnds.has(state)) return false;
    if (addTo(team, sizes, sumOf(sizes), left.length - 1)) return true;
    deadEnds.add(state);
    return false;
  }

  /** Larger groups go first, since small ones fit anywhere. */
  function addTo(team: number, sizes: number[], players: number, largest: number): boolean {
    if (++steps > MOST_STEPS) return false;
    for (let size = Math.min(largest, (most[team] ?? 0) - players); size > 0; size--) {
      const count = left[size] ?? 0;
      if (count === 0) continue;
      left[size] = count - 1;
      sizes.push(size);
      if (addTo(team, sizes, players + size, size)) return true;
      sizes.pop();
      left[size] = count;
    }
    return players >= (fewest[team] ?? 0) && fillFrom(team + 1);
  }

  for (const [team, sizes] of teams.entries()) {
    const isLikeEarlier = most.some(
      (size, other) => other < team && size === most[team] && fewest[other] === fewest[team],
    );
    if (isLikeEarlier || first > (most[team] ?? 0)) continue;
    sizes.push(first);
    if (fillFrom(0)) return teams;
    sizes.pop();
    deadEnds.clear();
  }
  return undefined;
}

/** The least sizes to try for a short-handed match, from the fullest down. The teams shrink in turn, and so stay even. */
export function shrinkingSizes(full: readonly number[], fewest: readonly number[]): number[][] {
  const steps: number[][] = [];
  for (let sizes = [...full]; ;) {
    const shares = sizes.map((size, team) => (size > (fewest[team] ?? 0) ? size / (full[team] ?? 1) : 0));
    const largest = Math.max(...shares);
    if (largest === 0) return steps;
    const shrinks = shares.lastIndexOf(largest);
    steps.push((sizes = sizes.map((size, team) => (team === shrinks ? size - 1 : size))));
  }
}

interface Rated {
  size: number;
  /** The mean of its players. */
  rating: number;
}

/** One or two groups of a team, which change sides together. */
interface Bundle<Group> {
  groups: Group[];
  size: number;
  total: number;
}

function bundleOf<Group extends Rated>(groups: Group[]): Bundle<Group> {
  let [size, total] = [0, 0];
  for (const group of groups) [size, total] = [size + group.size, total + group.size * group.rating];
  return { groups, size, total };
}

function bundlesOf<Group extends Rated>(team: Group[]): Bundle<Group>[] {
  const pairs = team.length > MOST_GROUPS_TO_PAIR ? [] : team.flatMap((a, i) => team.slice(0, i).map((b) => [a, b]));
  return [...team.map((group) => [group]), ...pairs].map(bundleOf);
}

function meanOf(team: Rated[]): number {
  const { size, total } = bundleOf(team);
  return total / size;
}

/** Makes the swap of equally many players that brings two teams' mean ratings closest, if any brings them closer. */
function swapBest<Group extends Rated>(strong: Group[], weak: Group[]): boolean {
  const gap = meanOf(strong) - meanOf(weak);
  const shiftPerPoint = 1 / bundleOf(strong).size + 1 / bundleOf(weak).size;
  const offers = bundlesOf(weak);
  let best: [Bundle<Group>, Bundle<Group>] | undefined;
  // The margin keeps a rounding error from passing for a gain.
  let bestGap = gap - 1e-9;
  for (const given of bundlesOf(strong)) {
    for (const taken of offers) {
      const newGap = Math.abs(gap - (given.total - taken.total) * shiftPerPoint);
      if (given.size === taken.size && newGap < bestGap) [best, bestGap] = [[given, taken], newGap];
    }
  }
  if (!best) return false;
  const exchange = (team: Group[], out: Group[], into: Group[]) =>
    team.splice(0, team.length, ...team.filter((group) => !out.includes(group)), ...into);
  exchange(strong, best[0].groups, best[1].groups);
  exchange(weak, best[1].groups, best[0].groups);
  return true;
}

/** Evens out the teams' mean ratings, in place. Parties stay whole, and teams keep their sizes. */
export function balance(teams: Rated[][]): void {
  const manned = teams.filter((team) => team.length > 0);
  if (manned.every((team) => team.length === 1)) return;
  for (let swaps = 0; swaps < MOST_SWAPS && manned.length > 1; swaps++) {
    manned.sort((a, b) => meanOf(a) - meanOf(b));
    if (!swapBest(manned.at(-1) ?? [], manned[0] ?? [])) return;
  }
}
