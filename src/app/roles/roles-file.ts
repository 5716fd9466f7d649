import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { load } from '../../package/index.js';
import { faultOfEncoding, type TextFile } from '../../text-files/index.js';
import { messageOf, RealmgateError, suggest } from '../../wire/index.js';
import { readText } from '../yaml-file.js';

export const DEFAULT_ROLES_FILE = 'Plugin.xml';

/** One kind of process: what it loads, and where its game data is. */
export interface Role {
  name: string;
  /** Built-ins by name, and paths or packages, which are looked for from `root`. */
  plugins: string[];
  root?: string;
  configPath?: string;
}

interface Element {
  name: string;
  attributes: Record<string, string>;
  children: Element[];
}

const parsed = z.array(z.record(z.string(), z.unknown()));
const attributesOf = z.record(z.string(), z.string()).default({});

function elementsOf(nodes: unknown): Element[] {
  return parsed.parse(nodes).map(({ ':@': attributes, ...node }) => {
    const [name = '', content] = Object.entries(node)[0] ?? [];
    return { name, attributes: attributesOf.parse(attributes), children: name === '#text' ? [] : elementsOf(content) };
  });
}

function declaredEncoding(bytes: Buffer): Partial<TextFile> {
  const [, name] = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)/i.exec(bytes.toString('latin1', 0, 1024)) ?? [];
  const advice = 'Save it as UTF-8, or declare its encoding in its first line: <?xml version="1.0" encoding="gbk"?>';
  // .NET declares UTF-16 in files that it saves as UTF-8. In real UTF-16, the pattern above matches nothing.
  if (name === undefined || /^(?:utf-?16|unicode)/i.test(name)) return { advice };
  const unknown = faultOfEncoding(name);
  if (unknown) throw new Error(`It ${unknown}`);
  return { encoding: name, advice };
}

function documentOf(file: string): Element[] {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- The parser alone lets unclosed elements through.
  const { XMLParser, XMLValidator } = load('fast-xml-parser');
  // An editor may leave a blank line above the declaration, where XML allows none.
  const text = readText(file, declaredEncoding).replace(/^(\s*)<\?xml[^>]*\?>/i, '$1');
  const verdict = XMLValidator.validate(text);
  if (verdict !== true) throw new RealmgateError('config', `${file}:${verdict.err.line}: ${verdict.err.msg}`);
  const options = {
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: '',
    ignorePiTags: true,
    htmlEntities: true,
  };
  try {
    return elementsOf(new XMLParser(options).parse(text));
  } catch (error) {
    throw new RealmgateError('config', `${file}: ${messageOf(error)}`);
  }
}

function roleOf({ name, children }: Element, file: string): Role {
  const root = dirname(resolve(file));
  const fault = (message: string) => new RealmgateError('config', `${file}: <${name}>: ${message}`);
  const role: Role = { name, plugins: [], root };
  for (const child of children) {
    const kind = child.name.toLowerCase();
    const value = Object.entries(child.attributes)
      .find(([key]) => key.toLowerCase() === 'name')?.[1]
      .trim();
    if (kind === '#text') throw fault('It holds stray text. A plugin is written <Plugin Name="…" />.');
    if (kind !== 'plugin' && kind !== 'configpath')
      throw fault(`Unknown element <${child.name}>.${suggest(child.name, ['Plugin', 'ConfigPath'])}`);
    if (!value) throw fault(`<${child.name}> needs a Name.`);
    if (kind === 'plugin') role.plugins.push(value);
    else if (role.configPath) throw fault('It has more than one <ConfigPath>.');
    else role.configPath = resolve(root, value.replaceAll('\\', '/'));
  }
  return role;
}

/** Reads a NoahGameFrame-style plugin list. Its paths are relative to the file, and its names ignore letter case. */
export function readRoles(file = DEFAULT_ROLES_FILE): Role[] {
  const fault = (message: string) => new RealmgateError('config', `${file}: ${message}`);
  const [top, ...others] = documentOf(file).filter(({ name }) => name !== '#text');
  const shape = 'Expected <XML>, holding an element for each role, which holds its <Plugin Name="…" /> elements.';
  const isRole = ({ name }: Element) => !['#text', 'plugin', 'configpath'].includes(name.toLowerCase());
  if (!top?.children.length || others.length > 0 || !top.children.every(isRole)) throw fault(shape);
  const roles = top.children.map((element) => roleOf(element, file));
  const names = roles.map(({ name }) => name.toLowerCase());
  const twice = roles.find(({ name }, index) => names.indexOf(name.toLowerCase()) !== index);
  if (twice) throw fault(`The role <${twice.name}> is listed twice.`);
  return roles;
}
