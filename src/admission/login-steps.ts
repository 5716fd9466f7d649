import type { Refusal } from '../wire/index.js';
import type { Applicant, Pass } from './pass.js';

/** A promise only where there is something to wait for, so a client with no token costs none. */
export type StepResult = Refusal | undefined | Promise<Refusal | undefined>;

/** The steps of a join that make it a login, in the order in which they run. The players plugin provides them. */
export interface LoginSteps {
  /** Fills in `identity`. It runs before plugins' checks, so that they see who the client is. */
  readonly identify: (applicant: Applicant) => StepResult;
  /** Fills in `player`, and applies bans and rules. It runs after plugins' checks, which may supply an identity. */
  readonly authorize: (applicant: Applicant) => StepResult;
  /** For a transfer, while the old session goes on: makes sure that `load` can succeed. */
  readonly prepare: (pass: Pass) => StepResult;
  /** Loads the player. That can end their old session, so it runs when nothing else can refuse. */
  readonly load: (pass: Pass) => StepResult;
}

const letPass = () => undefined;

export const NO_LOGIN: LoginSteps = { identify: letPass, authorize: letPass, prepare: letPass, load: letPass };
