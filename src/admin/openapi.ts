import { z } from 'zod';
import { answerOf, type Access, type Operation } from '../plugins/index.js';
import { ERROR_STATUS } from '../wire/index.js';

const FAILURE = z.object({ code: z.enum([...Object.keys(ERROR_STATUS), 'internal']), message: z.string() });
const PARAMETER = /:(\w+)/g;

/** A schema's `$ref`s count from its own root, which an `$id` keeps true inside a larger document. */
function schemaOf(schema: z.ZodType, io: 'input' | 'output', id: string): z.core.JSONSchema.JSONSchema {
  const described = { ...z.toJSONSchema(schema, { io, unrepresentable: 'any' }), $schema: undefined };
  return JSON.stringify(described).includes('"$ref"') ? { $id: `urn:realmgate:${id}:${io}`, ...described } : described;
}

const json = (schema: object) => ({ 'application/json': { schema } });

function describe(operation: Operation, method: string, path: string): object {
  const { summary, input } = operation;
  const operationId =
    method + path.replace('/admin', '').replace(/\W+(\w)/g, (_, first: string) => first.toUpperCase());
  const inPath = Array.from(path.matchAll(PARAMETER), ([, name]) => name);
  const { properties = {}, required = [], ...rest } = schemaOf(input, 'input', operationId);
  const hasBody = method !== 'get' && method !== 'delete';
  const isInBody = (name: string) => hasBody && !inPath.includes(name);
  const fields = Object.entries(properties);
  const body = {
    ...rest,
    properties: Object.fromEntries(fields.filter(([name]) => isInBody(name))),
    required: required.filter(isInBody),
  };
  return {
    operationId,
    summary,
    tags: [path.split('/')[2]],
    parameters: fields
      .filter(([name]) => !isInBody(name))
      .map(([name, schema]) => {
        const isInPath = inPath.includes(name);
        return { name, in: isInPath ? 'path' : 'query', required: isInPath || required.includes(name), schema };
      }),
    ...(hasBody && { requestBody: { required: body.required.length > 0, content: json(body) } }),
    responses: {
      200: { description: 'Done', content: json(schemaOf(answerOf(operation), 'output', operationId)) },
      default: { $ref: '#/components/responses/Failure' },
    },
  };
}

/** The operations as an OpenAPI 3.1 document. */
export function openApiOf(operations: Map<Operation, Access>, version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [operation, access] of operations) {
    const [method = '', path = ''] = operation.route.split(' ');
    const verb = method.toLowerCase();
    (paths[path.replace(PARAMETER, '{$1}')] ??= {})[verb] = { ...describe(operation, verb, path), 'x-access': access };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Realmgate admin API', version },
    servers: [{ url: '.' }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: {
        Failure: { description: 'Refused or failed', content: json(schemaOf(FAILURE, 'output', 'failure')) },
      },
    },
  };
}
