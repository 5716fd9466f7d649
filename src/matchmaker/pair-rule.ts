import { compileRule, MISSING, type RuleReader } from '../rules/index.js';
import type { Trait } from './matchmaker.js';
import type { ModeSettings } from './settings.js';

/** A player, as far as matching is concerned. */
export interface Contender {
  readonly rating: number;
  readonly traits: Readonly<Record<string, Trait>>;
}

/** Players who are matched as one. `since` is when they began to wait, in milliseconds. */
export interface Side {
  readonly players: readonly Contender[];
  readonly since: number;
}

/** Whether every player of one side may meet every player of the other. */
export type PairRule = (one: Side, other: Side, now: number) => boolean;

interface Subject {
  player: Contender;
  waitedMs: number;
}

/** Throws a `RuleError` for a rule that does not compile. One that fails as it runs is reported, and counts as false. */
export function compilePairRule({ rule, traits }: ModeSettings, report: (error: unknown) => void): PairRule {
  if (rule === undefined) return () => true;
  const values: Record<string, RuleReader<Record<'a' | 'b', Subject>>> = {};
  for (const side of ['a', 'b'] as const) {
    values[`${side}.rating`] = (pair) => Math.round(pair[side].player.rating);
    values[`${side}.waited`] = (pair) => Math.floor(pair[side].waitedMs / 1000);
    for (const name of traits) values[`${side}.${name}`] = (pair) => pair[side].player.traits[name] ?? MISSING;
  }
  const { test } = compileRule(rule, { values });
  return (one, other, now) => {
    try {
      for (const first of one.players) {
        const a = { player: first, waitedMs: now - one.since };
        for (const second of other.players) {
          const b = { player: second, waitedMs: now - other.since };
          if (!test({ a, b }) || !test({ a: b, b: a })) return false;
        }
      }
      return true;
    } catch (error) {
      report(error);
      return false;
    }
  };
}
