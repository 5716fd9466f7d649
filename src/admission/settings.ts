import { z } from 'zod';
import type { NetConfig } from '../net/index.js';
import type { Settings } from '../plugins/index.js';

const seconds = z.number().positive().max(86_400);

export const admissionLimits = {
  ticket_seconds: seconds.default(15),
  reservations_per_address: z.int().positive().default(16),
  check_seconds: seconds.default(20),
  queue_size: z.int().min(0).default(100_000),
  queue_grace_seconds: seconds.default(30),
  resume_seconds: seconds.default(30),
};

export type AdmissionLimits = NetConfig['limits'] & Settings<typeof admissionLimits>;
