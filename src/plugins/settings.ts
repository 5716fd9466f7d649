import type { z } from 'zod';

/** The validated values of the configuration keys that a built-in declares. */
export type Settings<Keys extends z.ZodRawShape> = z.output<z.ZodObject<Keys>>;
