// Finds the block comments and builder calls of a file, and the blocks of code that hold them.
import { type StrippedSource, COMMENT } from './strip.js';
import type { SourceLine } from './source.js';

/** A range of code, by offsets. An `if` or an arrow without braces is a block too. */
export interface CodeBlock {
  kind: 'type' | 'method' | 'branch';
  start: number;
  end: number;
  /** The block itself, or for a branch the one that it is part of. */
  method?: CodeBlock;
}

export interface CodePosition extends SourceLine {
  at: number;
  block: CodeBlock;
}

export interface BlockComment extends CodePosition {
  kind: 'comment';
  text: string;
}

export interface BuilderCall extends CodePosition {
  kind: 'call';
  name: string;
  argument: string;
  /** The same for all calls that are chained with dots. */
  chain: number;
}

export const methodOf = (block: CodeBlock): CodeBlock => block.method ?? block;
export const holds = (block: CodeBlock, at: number): boolean => block.start <= at && at < block.end;

const TOKENS = new RegExp(String.raw`[\p{L}\d_$]+|=>|[\n{}()[\];,.=${COMMENT}]`, 'gu');
const BUILDER_CALL = /^(?:write(?!line$)\w+|setdelim[ei]ter|pack|nextpacket)$/i;
const BRANCH_WITH_HEAD = new Set('if for foreach while switch catch using lock fixed'.split(' '));
const BRANCH = new Set('else do try catch finally unchecked checked unsafe'.split(' '));
const TYPE = new Set('class struct interface namespace record'.split(' '));
/** TypeScript may leave out the semicolon before these. */
const DECLARATION = new Set('const let var export function'.split(' '));

interface OpenBracket {
  /** Empty for a block without braces. */
  closer: string;
  block?: CodeBlock;
  call?: BuilderCall;
  /** The word before a parenthesis. */
  word?: string;
}

export function scan({ source, text, comments }: StrippedSource): (BlockComment | BuilderCall)[] {
  const found: (BlockComment | BuilderCall)[] = [];
  const file: CodeBlock = { kind: 'type', start: 0, end: text.length };
  const blocks = [file];
  const opens: OpenBracket[] = [];
  let line = 1;
  let [beforeLast, last] = ['', ''];
  /** What the next `{` opens, where the code before it says so. */
  let awaited: CodeBlock['kind'] | undefined;
  let closedCall: BuilderCall | undefined;
  let chainedTo: BuilderCall | undefined;

  const here = (at: number): CodePosition => ({ source, line, at, block: blocks.at(-1) ?? file });
  const openBlock = (kind: CodeBlock['kind'], start: number, closer: string): void => {
    const block: CodeBlock = { kind, start, end: text.length };
    if (kind === 'branch') block.method = methodOf(here(start).block);
    blocks.push(block);
    opens.push({ closer, block });
  };
  const close = (at: number): OpenBracket | undefined => {
    const open = opens.pop();
    if (open?.block) open.block.end = at;
    if (open?.block) blocks.pop();
    return open;
  };
  const closeBraceless = (at: number): void => {
    while (opens.at(-1)?.closer === '') close(at);
  };

  for (const { 0: token, index: at } of text.matchAll(TOKENS)) {
    if (token === '\n') {
      line++;
      continue;
    }
    const isBodyDue = awaited !== undefined && awaited !== 'type' && !(token === 'if' && last === 'else');
    if (token === COMMENT) {
      if (awaited && isBodyDue && !isBraceNext(text, at)) {
        openBlock(awaited, at, '');
        awaited = undefined;
      }
      found.push({ ...here(at), kind: 'comment', text: comments.get(at) ?? '' });
      continue;
    }
    if (awaited && isBodyDue && token !== '{' && !(token === '(' && last === 'catch')) openBlock(awaited, at, '');
    const opened = awaited;
    if (awaited !== 'type' || '{;=('.includes(token)) awaited = undefined;

    if (token === '.') chainedTo = last === ')' ? closedCall : undefined;
    else if (token === '{') {
      const isBare = [';', '{', '}'].includes(last) || /:\s*$/.test(text.slice(Math.max(0, at - 200), at));
      openBlock(opened ?? (isBare ? 'branch' : 'method'), at, '}');
    } else if (token === '[') opens.push({ closer: ']' });
    else if (token === '(') {
      const isCall = beforeLast === '.' && BUILDER_CALL.test(last);
      const call: BuilderCall = { ...here(at), kind: 'call', name: last, argument: '', chain: chainedTo?.chain ?? at };
      if (isCall) found.push(call);
      opens.push({ closer: ')', word: beforeLast === '.' ? '' : last, ...(isCall && { call }) });
    } else if (')]}'.includes(token)) {
      // A brace also closes whatever was left open inside it.
      while (opens.length > 0 && opens.at(-1)?.closer !== token && opens.at(-1)?.closer !== '}') close(at);
      const open = opens.at(-1)?.closer === token ? close(at) : undefined;
      closedCall = open?.call;
      if (closedCall) closedCall.argument = text.slice(closedCall.at + 1, at);
      if (BRANCH_WITH_HEAD.has(open?.word ?? '')) awaited = 'branch';
      if (open?.block?.kind === 'branch') closeBraceless(at);
    } else if (token === ';' || token === ',' || DECLARATION.has(token)) closeBraceless(at);
    else if (token === '=>') awaited = 'method';
    else if (last !== '.' && BRANCH.has(token)) awaited = 'branch';
    else if (last !== '.' && TYPE.has(token) && /^ +\p{L}/u.test(text.slice(at + token.length, at + 40))) {
      awaited = 'type';
    }
    [beforeLast, last] = [last, token];
  }
  return found;
}

const NEXT_BRACE = new RegExp(String.raw`[\s${COMMENT}]*\{`, 'y');

function isBraceNext(text: string, at: number): boolean {
  NEXT_BRACE.lastIndex = at;
  return NEXT_BRACE.test(text);
}
