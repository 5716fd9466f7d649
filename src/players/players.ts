import type { Application, Identity } from '../admission/index.js';
import type { CallHandler, Session } from '../game/index.js';
import type { Call, Packet } from '../packets/index.js';
import { defineService, type Scope } from '../plugins/index.js';
import type { Rule, RuleFunction, RuleReader, RuleSet, Wording } from '../rules/index.js';
import type { CloseReason, JoinRequest, Refusal } from '../wire/index.js';
import type { Feature, PlayerEvent } from './feature.js';
import type { CharacterDetails, Party, PartyValues } from './transactions/parties.js';
import type { TransactionOptions } from './transactions/transactions.js';

/** An identity with stored data. */
export interface Player {
  readonly id: string;
  /** Who is playing it. There is nobody in a transaction. */
  readonly identity: Identity | undefined;
  /** There is none before `login`, in a transaction, or while a channel's rule is tested. */
  readonly session: Session | undefined;
  /** A feature's data. Change it in place, and it is saved. */
  get<Data extends object>(feature: Feature<Data>): Data;
  /** Sends a packet to its session, if it has one. */
  send<In>(packet: Packet<In>, value: NoInfer<In>): void;
  /** Calls the event's listeners before it returns. */
  emit<Payload>(event: PlayerEvent<Payload>, payload: NoInfer<Payload>): void;
  /** Resolves once the data, as it is now, is durable. */
  save(): Promise<void>;
  /** Runs a task in turn with the player's handlers. If one of them awaits it, it runs at once. */
  run<Result>(task: () => Result | Promise<Result>): Promise<Result>;
}

/** A player as a handler or a login's listener meets them. Their session may have ended since. */
export interface OnlinePlayer extends Player {
  /** The session that sent the packet or the call, or that has begun. */
  readonly session: Session;
}

type FeatureHook<Data> = (data: Data, player: Player) => unknown;

/** What a feature does at each point of a player's life. Each may be async. */
export interface FeatureHooks<Data> {
  /** Once, at the player's first login with this feature. A throw refuses the login. */
  create?: FeatureHook<Data>;
  /** The data has been loaded into this process. A throw refuses the login. */
  load?: FeatureHook<Data>;
  /** The player has a session. */
  login?: FeatureHook<Data>;
  /** The session has ended. What this changes is saved. */
  logout?: (data: Data, player: Player, reason: CloseReason) => unknown;
  daily?: FeatureHook<Data>;
  weekly?: FeatureHook<Data>;
  monthly?: FeatureHook<Data>;
}

/** A rule in front of a handler. */
export interface Guard<Value> {
  when: string;
  /** Runs in the handler's place when the rule fails. `why` is fit for the player to read. */
  otherwise?: (why: string, player: Player, value: Value) => unknown;
}

/** What is known of a login when its player is chosen. */
export interface LoginRequest {
  identity: Identity;
  channel: { id: string; host: string };
  request: JoinRequest;
}

type Choice = string | Refusal | undefined;
export type Chooser = (login: LoginRequest) => Choice | Promise<Choice>;

/** An identity as a plugin gives it. */
export interface Credentials {
  id: string;
  claims?: Record<string, unknown>;
  /** As `accounts.check` gave it. */
  account?: Identity['account'];
}

type VerifierResult = Credentials | Refusal | undefined;
/** Gives who the client is, a refusal, or nothing if the request is not of its kind. */
export type Verifier = (application: Application) => VerifierResult | Promise<VerifierResult>;

export type PlayerHandler<Value, Who = Player> = (value: Value, player: Who) => unknown;
type Off = () => void;

/** Identity, features and saving. What a plugin adds here goes when it unloads; players and their data stay. */
export interface Players {
  /** Gives every player this feature. */
  add<Data extends object>(feature: Feature<Data>, hooks?: FeatureHooks<NoInfer<Data>>): Off;
  /** Handles a packet from a session that has a player. One player's handlers run one at a time. */
  on<Out>(packet: Packet<never, Out>, handler: PlayerHandler<Out, OnlinePlayer>): Off;
  on<Out>(packet: Packet<never, Out>, guard: Guard<Out>, handler: PlayerHandler<Out, OnlinePlayer>): Off;
  /** Answers a call, in turn with the player's other handlers. A failed guard declines it with the code `rule`. */
  on<Request, Reply>(
    call: Call<never, Request, Reply>,
    handler: CallHandler<Request, NoInfer<Reply>, OnlinePlayer>,
  ): Off;
  on<Request, Reply>(
    call: Call<never, Request, Reply>,
    guard: Guard<Request>,
    handler: CallHandler<Request, NoInfer<Reply>, OnlinePlayer>,
  ): Off;
  /** Listens to what `player.emit` says. */
  onEvent<Payload>(event: PlayerEvent<Payload>, listener: PlayerHandler<Payload>): Off;
  /** Runs after every feature's `login`. */
  onLogin(listener: (player: OnlinePlayer) => unknown): Off;
  /** Runs soon after an online player's data has changed, with the names of the features concerned. */
  onChange(listener: (player: Player, features: ReadonlySet<string>) => unknown): Off;

  /** The player that a session plays. */
  of(session: Session): Player | undefined;
  /** A player who is online in this process. */
  find(id: string): Player | undefined;
  /** Everyone who is online in this process. */
  online(): Player[];
  /**
   * Changes players and records all or nothing, and resolves once that is durable. The players may be here, in another
   * process or offline. `change` gets copies, must be synchronous, and may run again. If it throws, nothing changes.
   */
  transact<const Parties extends readonly Party[], Result>(
    parties: Parties,
    change: (...values: PartyValues<Parties>) => Result,
    options?: TransactionOptions,
  ): Promise<Result>;
  /** A transaction on one player. */
  update<Result>(id: string, change: (player: Player) => Result, options?: TransactionOptions): Promise<Result>;
  /** Looks at a copy of a player who is here, in another process or offline. */
  read<Result>(id: string, look: (player: Player) => Result): Promise<Result>;

  /** Creates a player before their first login. It rejects with `conflict` if the id or the name is taken. */
  create(id: string, details?: CharacterDetails): Promise<void>;
  /** Deletes a player, and ends their session. It rejects with `not_found` if there is none. */
  delete(id: string): Promise<void>;
  /** Runs in the process that has deleted a player. If it fails or the process dies, it runs again, perhaps elsewhere. */
  onDelete(listener: (id: string) => unknown): Off;
  /** The ids of the players that an identity owns. */
  ownedBy(identity: string): Promise<string[]>;
  /** The id of the player who has a name, whatever its case or Unicode form. */
  named(name: string): Promise<string | undefined>;

  /** Adds a way to tell who a client is. It is asked before the configured JWT check. */
  verify(verifier: Verifier): Off;
  /** Chooses which stored player an identity plays, or none for now, or refuses. Left alone, its id is the identity's. */
  choose(chooser: Chooser): Off;
  /** Logs in a session that has no player, as someone whom the plugin has verified or by a token. */
  login(session: Session, who: Credentials | string): Promise<Refusal | undefined>;

  /** Adds a name that rules can use. */
  addValue(name: string, read: RuleReader<Player>): Off;
  /** Adds a list, such as a bag, whose rows rules can count. */
  addSet<Row>(name: string, set: RuleSet<Player, Row>): Off;
  /** Adds a function that rules can call. */
  addFunction(name: string, call: RuleFunction<Player>): Off;
  /** Adds templates with which failed rules explain themselves. */
  addMessages(messages: NonNullable<Wording['messages']>): Off;
  /**
   * A rule about a player. A bad one stops the start, and it follows the names through reloads. A service that takes
   * rules from other plugins passes their scope as `owner`.
   */
  rule(source: string, owner?: Scope): PlayerRule;
}

/** A compiled rule about a player. Its `explain` is fit for the player to read. */
export interface PlayerRule extends Pick<Rule<Player>, 'source' | 'test' | 'evaluate'> {
  readonly explain: (player: Player) => string | undefined;
}

export const Players = defineService<Players>('players');
