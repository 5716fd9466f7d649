export { compileRule, type Rule, type RuleFailure } from './compile.js';
export { MISSING } from './inputs.js';
export type { Wording } from './messages.js';
export { RULE_LIMITS } from './parse.js';
export { RuleError } from './rule-error.js';
export type { RuleFunction, RuleReader, RuleSet, RuleValue, Vocabulary } from './vocabulary.js';
