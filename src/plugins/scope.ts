import { performance } from 'node:perf_hooks';
import type { Logger } from 'pino';
import { RealmgateError } from '../wire/index.js';
import { throttledLog, type ThrottledLog } from './throttled-log.js';

type Undo = () => void;
interface Registration {
  install: () => Undo;
  undo?: Undo;
}

/** An error that passes through several plugins on its way out belongs to the first. */
const charged = new WeakSet<Error>();

/** Whether an error is a deliberate refusal, and no bug. Fastify's refusals carry a status below 500. */
const isRefusal = (error: unknown) =>
  error instanceof RealmgateError ||
  (error instanceof Error && 'statusCode' in error && Number(error.statusCode) < 500);

/**
 * One loaded plugin, as a service that it uses sees it. What the service registers here is undone when that plugin
 * unloads, and what it wraps with `guard` or `meter` is charged to that plugin.
 */
export class Scope {
  /** The plugin's name. */
  readonly plugin: string;
  readonly log: Logger;
  /** @internal Milliseconds spent in the plugin's guarded callbacks. */
  time = 0;
  /** @internal */
  errors = 0;
  /** @internal */
  readonly isBuiltIn: boolean;
  /** @internal The plugin is about to be shut, and is given no more requests. */
  isFinishing = false;
  readonly #registrations = new Set<Registration>();
  readonly #logError: ThrottledLog;
  readonly #kept = new Set<() => void>();
  readonly #checks = new Set<() => void>();
  #active = false;
  /** The promises of its callbacks that have not settled. */
  #unfinished = 0;
  #isWorkGivenUp = false;
  readonly #onIdle: (() => void)[] = [];

  /** @internal */
  constructor(plugin: string, log: Logger, isBuiltIn = false) {
    this.isBuiltIn = isBuiltIn;
    this.plugin = plugin;
    this.log = log;
    this.#logError = throttledLog(log, 'error');
  }

  /** False while the plugin's new code is starting, and after that code has been replaced. */
  get isActive(): boolean {
    return this.#active;
  }

  /**
   * Calls `install` when the plugin's code goes live, and the function which that returns when the code is unloaded or
   * replaced. The returned function undoes it sooner.
   */
  register(install: () => Undo): Undo {
    const registration: Registration = { install, undo: this.#active ? install() : undefined };
    this.#registrations.add(registration);
    return () => {
      if (this.#registrations.delete(registration)) registration.undo?.();
    };
  }

  /** Keeps a member in a set for as long as the plugin's code is live. The returned function removes it sooner. */
  keep<T>(set: Set<T>, member: T): Undo {
    const moveBack = () => set.delete(member) && set.add(member);
    return this.register(() => {
      set.add(member);
      this.#kept.add(moveBack);
      return () => this.#kept.delete(moveBack) && set.delete(member);
    });
  }

  /**
   * @internal Moves what it keeps to the end of each set, so that hooks stay in load order when an earlier plugin
   * reloads.
   */
  moveBack(): void {
    for (const move of this.#kept) move();
  }

  /** @internal Installs everything registered so far, at one stroke. */
  activate(): void {
    this.#active = true;
    for (const registration of this.#registrations) registration.undo ??= registration.install();
  }

  /** Adds a check of new code. It runs once, when all that a reload swaps in is installed, and undoes that by throwing. */
  checkAtSwap(check: () => void): void {
    this.#checks.add(check);
  }

  /** @internal */
  runChecks(): void {
    for (const check of this.#checks) check();
    this.#checks.clear();
  }

  /** @internal Removes everything registered, newest first. */
  deactivate(): void {
    this.#active = false;
    for (const registration of [...this.#registrations].reverse()) {
      registration.undo?.();
      registration.undo = undefined;
    }
  }

  /** Wraps a callback so that a throw or a rejection is logged under the plugin's name and gives `fallback`. */
  guard<Args extends unknown[], Result, Fallback = undefined>(
    callback: (...args: Args) => Result,
    fallback?: Fallback,
  ): (...args: Args) => Result | Fallback;
  guard(callback: (...args: unknown[]) => unknown, fallback?: unknown): (...args: unknown[]) => unknown {
    const fail = (error: unknown) => {
      this.report(error);
      return fallback;
    };
    return (...args) => {
      const start = performance.now();
      try {
        const result = callback(...args);
        return result instanceof Promise ? this.track(result.catch(fail)) : result;
      } catch (error) {
        return fail(error);
      } finally {
        this.time += performance.now() - start;
      }
    };
  }

  /** Wraps a callback whose caller deals with its errors. Refusals, which are `RealmgateError`s, are not charged. */
  meter<Args extends unknown[], Result>(callback: (...args: Args) => Result): (...args: Args) => Result {
    const charge = (error: unknown) => {
      if (isRefusal(error) || (error instanceof Error && charged.has(error))) return;
      if (error instanceof Error) charged.add(error);
      this.report(error);
    };
    return (...args) => {
      const start = performance.now();
      try {
        const result = callback(...args);
        if (result instanceof Promise) void this.track(result.catch(charge));
        return result;
      } catch (error) {
        charge(error);
        throw error;
      } finally {
        this.time += performance.now() - start;
      }
    };
  }

  /** Makes a stop, an unload or a reload wait for this promise. `guard` and `meter` do so for their callbacks. */
  track<Result>(work: Result): Result {
    if (!(work instanceof Promise)) return work;
    this.#unfinished++;
    work.then(this.#finishOne, this.#finishOne);
    return work;
  }

  /** @internal */
  get isBusy(): boolean {
    return this.#unfinished > 0 && !this.#isWorkGivenUp;
  }

  /** @internal Resolves when it is next not busy. */
  async idle(): Promise<void> {
    if (this.isBusy) await new Promise<void>((resolve) => this.#onIdle.push(resolve));
  }

  /** @internal Logs that its work is overdue, if it has any, and waits for none from now on. */
  giveUpWork(): void {
    if (!this.isBusy) return;
    const message = `Plugin "${this.plugin}" has not finished its work within limits.stop_seconds, and is shut anyway`;
    this.log.warn({ callbacks: this.#unfinished }, message);
    this.#isWorkGivenUp = true;
    this.#tellIdle();
  }

  /** Charges an error to the plugin. */
  report(error: unknown): void {
    this.errors++;
    this.#logError({ err: error }, `Plugin "${this.plugin}" failed`);
  }

  readonly #finishOne = (): void => {
    if (--this.#unfinished === 0) this.#tellIdle();
  };

  #tellIdle(): void {
    while (this.#onIdle.length > 0) this.#onIdle.pop()?.();
  }
}
