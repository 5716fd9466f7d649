import type { Processes } from './processes.js';

/** Only a backstop: checks have deadlines of their own, and a request fails sooner if the other process goes silent. */
const ANSWER_SECONDS = 300;

/** A typed request between the processes of a service, which trust one another. */
export interface ProcessRequest<Input, Output> {
  answer(processes: Processes, handler: (input: Input, from: string) => Output | Promise<Output>): void;
  /** A process that asks itself calls its handler at once, and nothing is copied. */
  ask(processes: Processes, process: string, input: Input, seconds?: number): Promise<Output>;
}

/** `answer` and `ask` must be given the same `Processes`, for a process to know its own handler. */
export function defineRequest<Input, Output>(topic: string): ProcessRequest<Input, Output>;
export function defineRequest(topic: string): ProcessRequest<unknown, unknown> {
  const handlers = new WeakMap<Processes, (input: unknown, from: string) => unknown>();
  return {
    answer(processes, handler) {
      handlers.set(processes, handler);
      processes.answer(topic, handler);
    },
    async ask(processes, process, input, seconds = ANSWER_SECONDS) {
      const own = process === processes.self ? handlers.get(processes) : undefined;
      return own ? own(input, process) : await processes.ask(process, topic, input, seconds);
    },
  };
}
