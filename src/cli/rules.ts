import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { Command } from 'commander';
import { parse } from 'yaml';
import { compileRule, MISSING, type RuleSet, type RuleValue, type Vocabulary } from '../rules/index.js';
import { decodeText } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';

type Subject = Map<string, unknown>;

/** `realmgate rules`. */
export function rulesCommand(): Command {
  const rules = new Command('rules').description('work with rules');
  rules
    .command('eval')
    .description('try a rule against a JSON subject: print its value and, if it fails, why')
    .argument('<rule>', 'the rule, such as "level >= 10"; put -- before one that starts with a minus')
    .option('-s, --subject <json|file>', 'a JSON object, a file that holds one, or - for standard input', '{}')
    .option('--json', 'print { value, type, passed, explanation } as JSON')
    .action(async (source: string, options: { subject: string; json?: true }) => {
      const rule = compileRule(source, vocabularyOf(await readSubject(options.subject)));
      const value = rule.evaluate();
      const isNumber = typeof value === 'bigint';
      const explanation = isNumber ? rule.explain() : undefined;
      if (options.json) {
        // The value is text either way, because most JSON readers round large numbers.
        const verdict = isNumber ? { type: 'number', passed: value !== 0n, explanation } : { type: 'string' };
        console.log(JSON.stringify({ value: String(value), ...verdict }));
      } else {
        console.log(isNumber ? String(value) : JSON.stringify(value));
        if (explanation !== undefined) console.log(explanation);
      }
    });
  return rules;
}

async function readSubject(given: string): Promise<Subject> {
  try {
    const text = /^\s*[{[]/.test(given)
      ? given
      : decodeText(await (given === '-' ? buffer(process.stdin) : readFile(given)), { file: given });
    // JSON.parse rounds integers past 2^53. The YAML reader takes JSON too, and keeps them.
    const subject: unknown = parse(text.replaceAll('\r', '\n'), {
      schema: 'json',
      intAsBigInt: true,
      mapAsMap: true,
      uniqueKeys: false,
    });
    if (!isObject(subject)) throw new Error('it must be a JSON object, such as {"level": 12}.');
    return flatten(subject);
  } catch (cause) {
    throw new RealmgateError('invalid', `Cannot read the subject: ${messageOf(cause)}`, { cause });
  }
}

const isObject = (value: unknown): value is Map<unknown, unknown> => value instanceof Map;
const isList = (value: unknown): value is unknown[] => Array.isArray(value);

/** Every member of an object, at any depth, by its dotted name. */
function flatten(object: Map<unknown, unknown>, prefix = '', fields: Subject = new Map()): Subject {
  for (const [key, value] of object) {
    const name = prefix + String(key);
    if (fields.has(name)) throw new Error(`it gives "${name}" twice.`);
    fields.set(name, value);
    if (isObject(value)) flatten(value, `${name}.`, fields);
  }
  return fields;
}

function vocabularyOf(subject: Subject): Vocabulary<void> {
  const members = [...subject];
  return {
    values: Object.fromEntries(members.flatMap(([name, value]) => (isList(value) ? [] : [[name, () => value]]))),
    sets: Object.fromEntries(members.flatMap(([name, value]) => (isList(value) ? [[name, setOf(value)]] : []))),
    resolveValue: (name) => (name.startsWith('claims.') ? () => subject.get(name) ?? MISSING : undefined),
    resolveFunction: (name) => (subject.has(name) ? (_, ...args) => args.reduce(lookUp, subject.get(name)) : undefined),
  };
}

function setOf(items: unknown[]): RuleSet<void, Subject> {
  const rows = items.map((item) => (isObject(item) ? flatten(item) : new Map([['value', item]])));
  const names = new Set(rows.flatMap((row) => [...row.keys()]));
  const field = (name: string) => (row: Subject) => row.get(name);
  return {
    rows: () => rows,
    fields: Object.fromEntries([...names].map((name) => [name, field(name)])),
    // An empty set does not show which fields its rows would have.
    resolveField: (name) => (rows.length === 0 ? field(name) : undefined),
    count: (row) => (row.has('$count') ? row.get('$count') : 1),
  };
}

/** JSON has no functions, so a table stands in: an object is indexed by the argument, and an array is searched for it. */
function lookUp(table: unknown, argument: RuleValue): unknown {
  if (isList(table)) return table.includes(argument);
  return isObject(table) ? table.get(String(argument)) : undefined;
}
