export { compileRule, type Rule, type RuleFailure, type RuleOptions } from './compile.js';
export { MISSING } from './inputs.js';
export type { Demand, FailedTest, MessageTemplate, Wording } from './messages.js';
export { RULE_LIMITS } from './parse.js';
export { RuleError, type RuleErrorKind } from './rule-error.js';
export type { RuleFunction, RuleReader, RuleReads, RuleSet, RuleValue, Vocabulary } from './vocabulary.js';
