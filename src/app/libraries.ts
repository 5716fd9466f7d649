/** The package's entries as this program has them, so that a plugin needs none installed and shares their classes. */
export async function libraries(): Promise<Record<string, object>> {
  // The package's index imports this folder, so it is fetched only when a plugin is.
  const [realmgate, rules, client] = await Promise.all([
    import('../index.js'),
    import('../rules/index.js'),
    import('../client/index.js'),
  ]);
  return { realmgate, 'realmgate/rules': rules, 'realmgate/client': client };
}
