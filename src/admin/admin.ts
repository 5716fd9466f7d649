import type { Route } from '../http/index.js';
import { defineService } from '../plugins/index.js';

/** Routes for operators, behind the admin token. */
export interface Admin {
  /** What admin requests must carry. Never log it. */
  readonly token: string;
  /** A link that signs one browser in to the dashboard, within ten minutes. Show it to the operator; never log it. */
  link(): string;
  /** Adds a route that needs the token. */
  route(route: Omit<Route, 'forAdmin' | 'unlimited' | 'onRequest'>): void;
}

export const Admin = defineService<Admin>('admin');
