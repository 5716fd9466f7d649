const PASSWORDS = new Map([
  ['demo', 'demo'],
  ['小龙女', 'gumu'],
]);

/** Stands in for your account database, which keeps hashes and answers asynchronously. */
export const isPasswordRight = (account: string, password: string): Promise<boolean> =>
  Promise.resolve(PASSWORDS.get(account) === password);
