/** What a browser sees at `/`. The paths of pages hold only letters, digits, `_`, `-` and `/`. */
export const frontPage = (pages: string[]): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Realmgate</title>
<body style="font: 1.1rem/1.6 system-ui; max-width: 36rem; margin: 4rem auto; padding: 0 1rem">
<h1>Realmgate</h1>
${pages.map((path) => `<p><a href=".${path}"><b>Play at ${path}</b></a></p>`).join('\n')}
<p>This is a game's gateway. Clients reach it with Socket.IO, or over plain HTTP.</p>
<p><a href="lobby/servers">The server list</a></p>
`;
